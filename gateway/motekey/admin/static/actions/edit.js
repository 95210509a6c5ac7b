import { send } from "../api.js";
import { ask } from "../dialog.js";
import { element } from "../dom.js";
import * as field from "../fields.js";
import { nearby } from "../place.js";

// Only what was changed is sent, so that another admin's edit of the rest stands.
function changes(device, fields) {
  const tags = field.tagsIn(fields);
  const wanted = {
    name: fields.name.value.trim(),
    method: Number(fields.method.value),
    interval_s: fields.interval.valueAsNumber || null,
    message_4: fields.message4.checked,
  };
  return {
    ...Object.fromEntries(Object.entries(wanted).filter(([name, value]) => value !== device[name])),
    tag: tags.filter((tag) => !device.tags.includes(tag)),
    untag: device.tags.filter((tag) => !tags.includes(tag)),
  };
}

export const edit = (device) =>
  ask({
    title: `Edit ${device.name}`,
    confirm: "Save",
    body: [
      field.input("Name", "name", { value: device.name, required: true }),
      field.tags(device.tags),
      field.pair(
        field.interval(device.interval_s, "It does not change what the node does."),
        field.method(device.method, "A new one ends its sessions."),
      ),
      field.message4(device.message_4),
    ],
    async submit(fields) {
      const { name } = await send(
        "device",
        { device: device.name, ...changes(device, fields) },
        "PATCH",
      );
      history.replaceState(null, "", nearby({ device: name }));
      return `Updated ${name}.`;
    },
  });

export const clearAlarm = (device) =>
  ask({
    title: `Clear the clone alarm of ${device}?`,
    confirm: "Clear alarm",
    body: element(
      "p",
      {},
      "Do this only if you know why two nodes had its key. Otherwise revoke it.",
    ),
    async submit() {
      await send("device", { device, clear_alarm: true }, "PATCH");
      return "The alarm is cleared.";
    },
  });

export const dismissLosses = (device) =>
  ask({
    title: `Dismiss the dropped readings of ${device ?? "every device"}?`,
    confirm: "Dismiss",
    body: element(
      "p",
      {},
      "They leave this list until more are dropped. Each device's total stays.",
    ),
    async submit() {
      await send("dismiss-losses", { device });
      return "Dismissed.";
    },
  });
