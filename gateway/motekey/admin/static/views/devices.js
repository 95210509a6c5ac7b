import { command } from "../actions/command.js";
import { enrol } from "../actions/enrol.js";
import { importList } from "../actions/import.js";
import { rekey, revokeGroup } from "../actions/keys.js";
import { pushUpdate } from "../actions/update.js";
import { get } from "../api.js";
import { element } from "../dom.js";
import { ago, counted, number } from "../format.js";
import { go, nearby } from "../place.js";
import { searchBox } from "../search.js";
import { may } from "../session.js";
import * as ui from "../widgets.js";

export const title = "Devices";

const filterOf = (place) =>
  Object.fromEntries(["search", "state", "tag"].map((name) => [name, place.get(name) ?? ""]));

export const load = (place) =>
  Promise.all([
    get("devices", { ...filterOf(place), after: ui.pageStart(), limit: ui.PAGE_ROWS }),
    get("tags").then((counts) => new Map(Object.entries(counts))),
  ]);

export const addButtons = () => [
  ui.action("admin", "Import", importList),
  ui.action("admin", "Enrol", enrol, { class: "primary" }),
];

function tagChooser(tags, chosen) {
  const option = (value, label) => element("option", { value, selected: value === chosen }, label);
  return element(
    "select",
    {
      "aria-label": "Tag",
      onchange: ({ target }) => go(nearby({ tag: target.value, after: null })),
    },
    option("", "Any tag"),
    [...tags].map(([tag, count]) => option(tag, `${tag} (${number(count)})`)),
    chosen && !tags.has(chosen) && option(chosen, chosen),
  );
}

const groupBar = (tag, members) =>
  element(
    "div",
    { class: "group" },
    element("span", {}, `For all ${counted(members, "device")} tagged `, element("b", {}, tag)),
    ui.row(
      ui.action("operator", "Command", () => command({ tag })),
      ui.action("operator", "Rekey", () => rekey({ tag })),
      ui.action("admin", "Update", () => pushUpdate({ tag })),
      ui.action("admin", "Revoke", () => revokeGroup(tag, members), { class: "danger" }),
    ),
  );

const condition = (device) => [
  ui.state(device.state),
  device.refused && element("small", { class: "failed" }, `refused: ${device.refused}`),
  device.readings_dropped > 0 &&
  element("small", {}, `${counted(device.readings_dropped, "reading")} dropped`),
];

export function draw([{ devices, next }, tags], place) {
  const { search, state, tag } = filterOf(place);
  const columns = {
    Name: (one) => ui.deviceLink(one.name),
    State: condition,
    "Last seen": (one) => ago(one.last_seen),
    Tags: (one) => ui.tagLinks(one.tags),
    Firmware: (one) => one.firmware,
    "EUI-64": (one) => ui.code(one.eui64),
  };
  const ifNone = search || state || tag ? "No device matches." : "No device is enrolled yet.";
  return [
    ui.heading(title, addButtons()),
    element(
      "div",
      { class: "filters" },
      searchBox("search", "Name, EUI-64 or kid"),
      tagChooser(tags, tag),
      ui.choices("state", [["", "all"], ...Object.entries(ui.STATES)], state),
    ),
    ui.panel(
      "",
      [],
      tags.has(tag) && may("operator") && groupBar(tag, tags.get(tag)),
      ui.table(devices, (one) => one.name, columns, ifNone),
      ui.pager(next),
    ),
  ];
}
