import { downloadReadings, downloadUpload } from "../actions/download.js";
import { get } from "../api.js";
import { element } from "../dom.js";
import { moment, now, number } from "../format.js";
import * as ui from "../widgets.js";

export const title = "Downloads";

export const loadUploads = (device) =>
  get("uploads", { device, newest_first: true, after: ui.pageStart(), limit: ui.PAGE_ROWS + 1 });

export const load = () => loadUploads(null);

export function uploadTable(uploads, ofOneDevice = false) {
  const [shown, pager] = ui.pageById(uploads);
  const columns = {
    Name: (one) => one.name,
    Device: !ofOneDevice && ((one) => ui.deviceLink(one.device, "uploads")),
    Bytes: (one) => number(one.bytes),
    Received: (one) => moment(one.received_at),
    "SHA-256": (one) => element("code", { title: one.sha256 }, `${one.sha256.slice(0, 16)}\u2026`),
    "": (one) => ui.button("Save", () => downloadUpload(one)),
  };
  return [ui.table(shown, (one) => one.id, columns, "Nothing has been uploaded."), pager];
}

export const draw = (uploads) => [
  ui.heading(title),
  ui.panel(
    "Readings",
    ui.button("Download", () => downloadReadings({ since: now() - 86400e3 })),
    ui.note("Of one device or of all, for any period, as CSV."),
  ),
  ui.panel("Uploads", [], uploadTable(uploads)),
];
