import { get } from "../api.js";
import { element } from "../dom.js";
import { moment } from "../format.js";
import { searchBox } from "../search.js";
import { heading, link, PAGE_ROWS, pageById, pageStart, panel, table } from "../widgets.js";

export const title = "Audit log";

export const loadEntries = async (subject) =>
  (await get("audit", { subject, before: pageStart(), limit: PAGE_ROWS + 1 })).reverse();

export const load = (place) => loadEntries(place.get("subject")?.normalize().trim());

export function auditTable(entries) {
  const [shown, pager] = pageById(entries);
  const columns = {
    When: (one) => moment(one.at),
    Who: (one) => one.actor,
    Action: (one) => element("span", { class: "word" }, one.action),
    Subject: ({ subject }) =>
      subject && link({ view: "audit", subject }, element("bdi", {}, subject)),
    Detail: (one) => element("span", { class: "note" }, one.detail),
  };
  return [table(shown, (one) => one.id, columns, "There are no entries."), pager];
}

export const draw = (entries) => [
  heading(title, searchBox("subject", "A device's whole name")),
  panel("", [], auditTable(entries)),
];
