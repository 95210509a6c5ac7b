// A link cannot carry the token, so a file is fetched first and then saved.

import { explained, request } from "../api.js";
import { ask, tell } from "../dialog.js";
import { element } from "../dom.js";
import * as field from "../fields.js";
import { note } from "../widgets.js";

const SAVING_MS = 60000;
const UTF8_MARK = "\ufeff"; // without which Excel garbles every accent
// A device names its uploads, and must not choose a type that a desktop would run.
const HARMLESS = /\.(bin|txt|log|json|cbor|jpe?g|png|wav)$/i;

function save(name, ...parts) {
  const href = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), SAVING_MS);
}

export async function downloadUpload({ id, name }) {
  try {
    save(
      HARMLESS.test(name) ? name : `${name}.bin`,
      await (await request("GET", `uploads/${id}`)).blob(),
    );
  } catch (error) {
    tell(explained(error));
  }
}

export const downloadReadings = ({ device = "", since, until }) =>
  ask({
    title: "Download readings",
    confirm: "Download CSV",
    body: [
      field.input("Device", "device", { value: device, placeholder: "Every device" }),
      field.period({ since, until }),
      note(`${field.zone()} An empty time leaves that end open. The file's times are in UTC.`),
    ],
    async submit(fields) {
      const which = {
        device: fields.device.value.trim(),
        since: field.timeIn(fields.since),
        until: field.timeIn(fields.until),
      };
      const name = which.device ? `readings-${which.device}.csv` : "readings.csv";
      save(name, UTF8_MARK, await (await request("GET", "readings.csv", which)).blob());
      return "Downloaded.";
    },
  });
