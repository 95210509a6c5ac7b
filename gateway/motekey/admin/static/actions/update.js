// A target is { device } or { tag }.

import { cancel, sendFile } from "../api.js";
import { ask } from "../dialog.js";
import { element } from "../dom.js";
import * as field from "../fields.js";
import { counted, number } from "../format.js";

const BYTES_MAX = 1 << 20;
const KINDS = [["tag", "Every device with the tag"], ["device", "The device"]];

const chooser = ({ device, tag }) =>
  field.pair(
    field.select("For", "kind", KINDS, device ? "device" : "tag"),
    field.input("Named", "target", { value: device ?? tag, required: true }),
  );

const chosen = (fields) => ({ [fields.kind.value]: fields.target.value.trim() });

function outcome({ version, count, unreported, skipped }) {
  return [
    `Version ${version} waits for ${counted(count, "device")}.`,
    unreported ? `${number(unreported)} never said that they take updates.` : "",
    ...Object.entries(skipped).map(([why, count]) => `Skipped ${number(count)}: ${why}.`),
  ].join(" ");
}

export const pushUpdate = (target = {}) =>
  ask({
    title: "Push an update",
    confirm: "Push",
    body: [
      field.input(
        "File",
        "file",
        { type: "file", required: true },
        "As made by motekey firmware sign.",
      ),
      chooser(target),
      field.check("Even to devices that are expected to refuse it", "force"),
    ],
    async submit(fields) {
      const parameters = { ...chosen(fields), force: fields.force.checked };
      return outcome(await sendFile("updates", parameters, fields.file.files[0], BYTES_MAX));
    },
  });

// Without a device, it is every update.
export const cancelUpdates = (device) =>
  ask({
    title: device ? `Stop the update of ${device}?` : "Stop every update?",
    confirm: "Stop",
    danger: true,
    body: element("p", {}, "A node that already has the whole image goes on."),
    async submit() {
      const { count } = await cancel("updates", device ? { device } : { every: true });
      return `Stopped ${counted(count, "update")}.`;
    },
  });
