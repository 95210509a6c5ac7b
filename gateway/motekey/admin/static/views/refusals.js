import { get } from "../api.js";
import { element } from "../dom.js";
import { ago, number } from "../format.js";
import {
  code,
  deviceLink,
  heading,
  note,
  PAGE_ROWS,
  pager,
  pageStart,
  panel,
  table,
} from "../widgets.js";

export const title = "Refusals";

export const load = () => get("refusals/causes", { limit: 1000 });

function sender({ device, kid }) {
  if (device) return deviceLink(device, "refusals");
  return kid
    ? element("span", { class: "word" }, "kid ", code(kid))
    : element("span", { class: "note" }, "unknown");
}

export const causeTable = (causes, brief = false) =>
  table(causes, (one) => JSON.stringify([one.device ?? one.kid, one.event, one.reason]), {
    Sender: sender,
    Why: (
      one,
    ) => [one.reason, one.resolved && element("small", { class: "reporting" }, "has joined since")],
    Times: (one) => number(one.count),
    Last: (one) => ago(one.at),
    First: !brief && ((one) => ago(one.first_at)),
    From: !brief && ((one) => code(one.source)),
  }, "No handshake has been refused.");

export function draw(causes) {
  const start = Number(pageStart()) || 0;
  const end = start + PAGE_ROWS;
  return [
    heading("Refused handshakes"),
    panel("", [], causeTable(causes.slice(start, end)), pager(causes.length > end ? end : null)),
    note("Enrolled devices come first. Only recent refusals are kept, so a count may fall short."),
  ];
}
