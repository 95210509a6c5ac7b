// A target is { device } or { tag }.

import { cancel, Refused, send } from "../api.js";
import { ask } from "../dialog.js";
import { element, patch } from "../dom.js";
import * as field from "../fields.js";
import { counted } from "../format.js";
import { go, nearby } from "../place.js";

const BYTES_MAX = 64;

const digits = (fields) => fields.payload.value.replace(/^\s*0x|[\s:]/gi, "");

function payload(fields) {
  if (fields.form.value === "text") return { text: fields.payload.value };
  if (/^([0-9a-f]{2})+$/i.test(digits(fields))) return { payload_hex: digits(fields) };
  throw new Refused(422, { detail: "write two hex digits for each byte, such as 01 ff" });
}

export function command(target) {
  const size = element("span");
  ask({
    title: target.tag ? `Command every device tagged ${target.tag}` : `Command ${target.device}`,
    confirm: "Queue",
    body: [
      field.input("Command", "payload", { required: true }, size),
      field.select("Written as", "form", [["text", "Text"], ["hex", "Hex"]]),
      element("p", { class: "note" }, "A node gets it when it next reports."),
    ],
    oninput(fields) {
      const asText = fields.form.value === "text";
      const bytes = asText ? new Blob([fields.payload.value]).size : digits(fields).length >> 1;
      patch(size, `${bytes} of at most ${BYTES_MAX} bytes.`);
    },
    async submit(fields) {
      const answer = await send(target.tag ? "groups/commands" : "commands", {
        ...target,
        ...payload(fields),
      });
      if (target.tag) return `Queued for ${counted(answer.count, "device")}.`;
      go(nearby({ tab: "commands", after: null }));
      return `Queued for ${target.device}.`;
    },
  });
}

export const cancelCommands = (device) =>
  ask({
    title: `Cancel the commands that wait for ${device}?`,
    confirm: "Cancel them",
    decline: "Keep them",
    danger: true,
    body: element("p", {}, "One that was already sent may have arrived."),
    submit: async () =>
      `Cancelled ${counted((await cancel("commands", { device })).count, "command")}.`,
  });
