// One device. Each of its tabs has a `load(device, place)` and a `draw(data, device, place)`.

import { command } from "../actions/command.js";
import { clearAlarm, edit } from "../actions/edit.js";
import { rekey, revoke } from "../actions/keys.js";
import { cancelUpdates, pushUpdate } from "../actions/update.js";
import { get } from "../api.js";
import { element } from "../dom.js";
import { ago, length, moment, number } from "../format.js";
import { action, choices, code, facts, heading, panel, state, tagLinks } from "../widgets.js";
import { auditTable, loadEntries } from "./audit.js";
import * as commands from "./commands.js";
import { loadUploads, uploadTable } from "./downloads.js";
import * as readings from "./readings.js";
import { causeTable } from "./refusals.js";
import { canStop, progress } from "./updates.js";

const TABS = new Map([
  ["readings", { label: "Readings", ...readings }],
  ["commands", { label: "Commands", ...commands }],
  ["uploads", {
    label: "Uploads",
    load: loadUploads,
    draw: (page) => panel("", [], uploadTable(page, true)),
  }],
  ["refusals", {
    label: "Refusals",
    load: (device) => get("refusals/causes", { device }),
    draw: (causes) => panel("", [], causeTable(causes)),
  }],
  ["history", {
    label: "History",
    load: loadEntries,
    draw: (page) => panel("", [], auditTable(page)),
  }],
]);

const tabOf = (place) => (TABS.has(place.get("tab")) ? place.get("tab") : "readings");

export async function load(place) {
  const name = place.get("device");
  const [device, [refusal], { updates: [update] }, tab] = await Promise.all([
    get("device", { name }),
    get("refusals/causes", { device: name, limit: 1 }),
    get("updates", { device: name }),
    TABS.get(tabOf(place)).load(name, place),
  ]);
  return { device, refusal, update, tab, unfinished: tab.unfinished };
}

function actions(device) {
  const [name, serving] = [device.name, !device.revoked_at];
  return [
    serving && action("operator", "Command", () => command({ device: name }), { class: "primary" }),
    serving && action("operator", "Rekey", () => rekey({ device: name })),
    action("admin", "Edit", () => edit(device)),
    serving && action("admin", "Update", () => pushUpdate({ device: name })),
    serving && action("admin", "Revoke", () => revoke(name), { class: "danger" }),
  ];
}

const warning = (key, words, remedy) =>
  element("div", { class: "problem", "data-key": key }, element("span", {}, words), remedy);

const warnings = (device, refusal) => [
  device.state === "cloned" && warning(
    "cloned",
    ["Two nodes were found to hold its key ", ago(device.cloned_at), "."],
    action("admin", "Clear alarm", () => clearAlarm(device.name)),
  ),
  refusal && !refusal.resolved &&
  warning("refused", ["Refused ", ago(refusal.at), `: ${refusal.reason}`]),
];

const details = (device, update) =>
  facts([
    ["Last seen", ago(device.last_seen)],
    ["Revoked", device.revoked_at && moment(device.revoked_at)],
    ["Reports every", device.interval_s && length(device.interval_s)],
    ["Readings dropped", device.readings_dropped && number(device.readings_dropped)],
    ["Tags", device.tags.length && tagLinks(device.tags)],
    ["EUI-64", code(device.eui64)],
    ["Kid", code(device.kid)],
    ["Key", `${device.suite}, method ${device.method}`],
    ["Handshakes", number(device.handshakes)],
    ["Board", device.board],
    ["Firmware", device.firmware],
    [
      `Update to ${update?.version}`,
      update && update.state !== "installed" && [
        progress(update),
        canStop(update) && action("admin", "Stop", () => cancelUpdates(device.name)),
      ],
    ],
  ]);

export const draw = ({ device, refusal, update, tab }, place) => [
  heading([element("bdi", {}, device.name), " ", state(device.state)], actions(device)),
  warnings(device, refusal),
  element("section", { class: "panel", "data-key": "details" }, details(device, update)),
  choices("tab", [...TABS].map(([name, { label }]) => [name, label]), tabOf(place), "tabs"),
  TABS.get(tabOf(place)).draw(tab, device, place),
];
