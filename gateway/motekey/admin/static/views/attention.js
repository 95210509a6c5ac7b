import { dismissLosses } from "../actions/edit.js";
import { get } from "../api.js";
import { element } from "../dom.js";
import { ago, counted, length, number } from "../format.js";
import { address } from "../place.js";
import { may } from "../session.js";
import {
  action,
  deviceLink,
  heading,
  link,
  note,
  panel,
  STATES,
  table,
  tagLinks,
} from "../widgets.js";
import { addButtons } from "./devices.js";
import { causeTable } from "./refusals.js";
import { updateTable } from "./updates.js";

export const title = "Attention";

export const total = ({ cloned, silent, refused, dropped, updates, pending }) =>
  [cloned, silent, refused, dropped, updates].reduce((sum, { count }) => sum + count, pending);

export const load = () => Promise.all([get("site"), get("attention")]);

function tiles(counts) {
  const enrolled = Object.values(counts).reduce((sum, count) => sum + count);
  const tile = (state, count, label) =>
    element(
      "a",
      { class: "panel", href: address({ view: "devices", state }) },
      element("b", { class: count > 0 && state }, number(count)),
      label,
    );
  const byState = Object.entries(STATES).map(([state, label]) => tile(state, counts[state], label));
  return element(
    "nav",
    { class: "tiles", "aria-label": "Devices by state" },
    tile("", enrolled, "enrolled"),
    byState,
  );
}

const members = (devices) =>
  table(devices, (one) => one.name, {
    Device: (one) => deviceLink(one.name),
    "Last seen": (one) => ago(one.last_seen),
    Tags: (one) => tagLinks(one.tags),
  });

const losses = (devices) =>
  table(devices, (one) => one.device, {
    Device: (one) => deviceLink(one.device),
    Dropped: (one) => number(one.readings),
    "": may("admin") && ((one) => action("admin", "Dismiss", () => dismissLosses(one.device))),
  });

function trouble(name, { count, first }, all, draw) {
  const label = count > first.length ? `See all ${number(count)}` : "Open";
  return count > 0 && panel(name, link(all, label), draw(first));
}

function troubles({ cloned, silent, refused, dropped, updates, pending }) {
  const dismissAll = action("admin", "Dismiss all", () => dismissLosses(null));
  return [
    trouble("Cloned keys", cloned, { view: "devices", state: "cloned" }, members),
    trouble("Silent nodes", silent, { view: "devices", state: "silent" }, members),
    trouble(
      "Refused handshakes",
      refused,
      { view: "refusals" },
      (first) => causeTable(first, true),
    ),
    dropped.count > 0 &&
    panel(
      "Dropped readings",
      [note(counted(dropped.count, "device")), dismissAll],
      losses(dropped.first),
    ),
    trouble(
      "Stalled or failed updates",
      updates,
      { view: "updates", state: "troubled" },
      (first) => updateTable(first, true),
    ),
    pending > 0 &&
    panel(
      "Waiting for approval",
      link({ view: "pending" }, "Open"),
      note(`${counted(pending, "device")} came with a valid certificate.`),
    ),
  ];
}

function calm(site) {
  const empty = Object.values(site.devices).every((count) => count === 0);
  const words = empty ? "No device is enrolled yet." : "Nothing needs attention.";
  return panel("", [], element("p", { class: "empty" }, words));
}

const summary = (site) =>
  note([
    counted(site.sessions, "session"),
    `readings are kept ${site.keep_readings_s ? `for ${length(site.keep_readings_s)}` : "forever"}`,
    ...Object.entries(site.unpublished).map(([to, count]) =>
      `${counted(count, "reading")} waiting for ${to}`
    ),
  ].join(" \u00b7 "));

export const draw = ([site, found]) => [
  heading("Needs attention", addButtons()),
  tiles(site.devices),
  total(found) > 0 ? element("div", { class: "troubles" }, troubles(found)) : calm(site),
  summary(site),
];
