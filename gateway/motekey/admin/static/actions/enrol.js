import { send } from "../api.js";
import { ask } from "../dialog.js";
import * as field from "../fields.js";
import { address, go } from "../place.js";
import { code, note } from "../widgets.js";

const KINDS = [
  ["public_key", "Public key"],
  ["credential", "Credential (CCS)"],
  ["certificate", "X.509 certificate"],
];

async function submit(fields) {
  const device = await send("devices", {
    name: fields.name.value.trim(),
    [fields.kind.value]: fields.key.value,
    method: Number(fields.method.value),
    eui64: fields.eui64.value,
    kid: fields.kid.value,
    suite: fields.suite.value,
    interval_s: fields.interval.valueAsNumber || null,
    message_4: fields.message4.checked,
    tags: field.tagsIn(fields),
  });
  go(address({ device: device.name }));
  return `Enrolled ${device.name}.`;
}

export const enrol = () =>
  ask({
    title: "Enrol a device",
    confirm: "Enrol",
    submit,
    body: [
      field.input("Name", "name", { required: true }),
      field.pair(field.select("Known by its", "kind", KINDS), field.method()),
      field.lines("Key, credential or certificate", "key", "", "Hex, Base64 or PEM.", {
        required: true,
      }),
      field.pair(field.input("EUI-64", "eui64", {}, "Optional."), field.interval()),
      field.tags(),
      field.more(
        field.pair(
          field.input("Suite", "suite", { placeholder: "p256" }),
          field.input("Kid", "kid", {}, "In hex, if the device has its own."),
        ),
        field.message4(),
      ),
      note(
        "An identity image holds a private key, so only ",
        code("motekey device add"),
        " makes one.",
      ),
    ],
  });
