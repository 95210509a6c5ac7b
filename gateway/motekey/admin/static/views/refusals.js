import { get } from "../api.js";
import { element } from "../dom.js";
import { ago, number } from "../format.js";
import { code, deviceLink, heading, note, pageByPosition, panel, table } from "../widgets.js";

export const title = "Refusals";

export const load = () => get("refusals/causes", { limit: 1000 });

function sender({ device, kid }) {
  if (device) return deviceLink(device, "refusals");
  return kid
    ? element("span", { class: "word" }, "kid ", code(kid))
    : element("span", { class: "note" }, "unknown");
}

const why = ({ reason, resolved }) => [
  reason,
  resolved && element("small", { class: "reporting" }, "has joined since"),
];

export const causeTable = (causes, brief = false) =>
  table(causes, (one) => JSON.stringify([one.device ?? one.kid, one.event, one.reason]), {
    Sender: sender,
    Why: why,
    Times: (one) => number(one.count),
    Last: (one) => ago(one.at),
    First: !brief && ((one) => ago(one.first_at)),
    From: !brief && ((one) => code(one.source)),
  }, "No handshake has been refused.");

export function draw(causes) {
  const [shown, pager] = pageByPosition(causes);
  return [
    heading("Refused handshakes"),
    panel("", [], causeTable(shown), pager),
    note("Enrolled devices come first. Only recent refusals are kept, so a count may fall short."),
  ];
}
