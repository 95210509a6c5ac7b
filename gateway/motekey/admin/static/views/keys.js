// The gateway's keys, and how far the fleet has moved to the newest.

import { get } from "../api.js";
import { element } from "../dom.js";
import { counted, moment, number } from "../format.js";
import * as ui from "../widgets.js";

export const title = "Gateway keys";

export const load = (place) =>
  Promise.all([
    get("gateway-keys"),
    place.has("kid") &&
    get("gateway-keys/needing", {
      kid: place.get("kid"),
      after: ui.pageStart(),
      limit: ui.PAGE_ROWS,
    }),
  ]);

function condition(key) {
  if (key.retired_at) return ui.state("cancelled", "retired");
  if (key.newest) return ui.state("reporting", "newest");
  return key.needed_by
    ? ui.state("silent", "being replaced")
    : ui.state("queued", "ready to retire");
}

function rotation(newest, keys) {
  const old = keys.filter((key) =>
    !key.newest && !key.retired_at && key.suite === newest.suite && key.method === newest.method
  );
  if (!old.length) return null;
  const advice = (key) =>
    key.needed_by
      ? [
        ui.link({ view: "keys", kid: key.kid }, counted(key.needed_by, "device")),
        ` may still need the key ${key.kid}.`,
      ]
      : [
        `No device needs the key ${key.kid} any more. Run `,
        ui.code(`motekey gateway retire ${key.kid}`),
        ".",
      ];
  return ui.panel(
    `Rotation of ${newest.suite}, method ${newest.method}`,
    ui.note(`to the key ${newest.kid}`),
    old.map((key) => element("p", {}, advice(key))),
  );
}

export function draw([keys, needing], place) {
  const rotations = keys.filter((key) => key.newest).map((key) => rotation(key, keys)).filter(
    Boolean,
  );
  const columns = {
    Kid: (key) => ui.code(key.kid),
    State: condition,
    Serves: (key) => `${key.suite}, method ${key.method}`,
    "Needed by": (key) =>
      key.needed_by ? ui.link({ view: "keys", kid: key.kid }, number(key.needed_by)) : 0,
    Made: (key) => moment(key.created_at),
  };
  return [
    ui.heading(title),
    rotations.length > 0 && element("div", { class: "troubles" }, rotations),
    ui.panel("", [], ui.table(keys, (key) => key.kid, columns)),
    needing && ui.panel(
      `Devices that need the key ${place.get("kid")}`,
      [],
      ui.table(
        needing.names,
        (name) => name,
        { Device: (name) => ui.deviceLink(name) },
        "None does.",
      ),
      ui.pager(needing.next),
    ),
    ui.note(
      ui.code("motekey gateway rotate"),
      " adds new keys. Nodes take them with their next acknowledgement.",
    ),
  ];
}
