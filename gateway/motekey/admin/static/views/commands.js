// A device's tab of commands.

import { cancelCommands } from "../actions/command.js";
import { get } from "../api.js";
import { element } from "../dom.js";
import { ago, asText } from "../format.js";
import { action, code, pageById, pageStart, panel, state, table } from "../widgets.js";

export const load = (device) => get("commands", { device });

export function draw(commands, device) {
  const older = commands.filter((one) => one.id < (pageStart() ?? Infinity)).reverse();
  const [shown, pager] = pageById(older);
  const columns = {
    Text: (one) => asText(one.payload_hex) && element("bdi", {}, asText(one.payload_hex)),
    State: (one) => state(one.state),
    Hex: (one) => element("span", { class: "bytes" }, code(one.payload_hex)),
    Queued: (one) => ago(one.queued_at),
    Sent: (one) => one.sent_at && ago(one.sent_at),
    Closed: (one) => one.closed_at && ago(one.closed_at),
  };
  const waiting = commands.some((one) => !one.closed_at);
  return panel(
    "Commands",
    waiting && action("operator", "Cancel those that wait", () => cancelCommands(device.name)),
    table(shown, (one) => one.id, columns, "It has had no commands."),
    pager,
  );
}
