import { cancelUpdates, pushUpdate } from "../actions/update.js";
import { get } from "../api.js";
import { element } from "../dom.js";
import { ago, number } from "../format.js";
import { may } from "../session.js";
import * as ui from "../widgets.js";

export const title = "Updates";

const STATES = [
  "waiting",
  "downloading",
  "installing",
  "on-trial",
  "installed",
  "failed",
  "cancelled",
];
const FILTERS = [
  ["", "all"],
  ["troubled", "stalled or failed"],
  ...STATES.slice(0, -2).map((one) => [one, one]),
];

export const load = (place) =>
  Promise.all([
    get("updates", { state: place.get("state"), after: ui.pageStart(), limit: ui.PAGE_ROWS }),
    get("rollouts"),
  ]);

export const canStop = ({ state }) => STATES.slice(0, 2).includes(state);

export function progress({ state, reason, stalled, stored_bytes, total_bytes }) {
  const share = state === "downloading" ? ` ${Math.floor(100 * stored_bytes / total_bytes)}%` : "";
  const label = `${state}${share}${stalled ? ", stalled" : ""}`;
  return [ui.state(stalled ? "stalled" : state, label), reason && element("small", {}, reason)];
}

export const updateTable = (updates, brief = false) =>
  ui.table(updates, (one) => one.device, {
    Device: (one) => ui.deviceLink(one.device),
    Runs: !brief && ((one) => one.firmware),
    Update: (one) => one.version,
    State: progress,
    Changed: (one) => ago(one.changed_at),
    "": !brief && may("admin") &&
      ((one) => canStop(one) && ui.button("Stop", () => cancelUpdates(one.device))),
  }, "There are no such updates.");

function rollout([version, counts]) {
  const [installed, all] = [
    counts.installed ?? 0,
    Object.values(counts).reduce((sum, count) => sum + count),
  ];
  return ui.panel(
    `Version ${version}`,
    ui.note(`${number(installed)} of ${number(all)} installed`),
    element("progress", { max: all, value: installed, "aria-label": "Installed" }),
    ui.row(
      STATES.filter((one) => counts[one]).map((one) =>
        ui.state(one, `${number(counts[one])} ${one}`)
      ),
    ),
  );
}

export function draw([{ updates, next }, rollouts], place) {
  const underWay = Object.values(rollouts).some((counts) => counts.waiting || counts.downloading);
  const newestFirst = Object.entries(rollouts).sort(([a], [b]) =>
    b.localeCompare(a, "en", { numeric: true })
  );
  return [
    ui.heading(
      title,
      underWay && ui.action("admin", "Stop all", () => cancelUpdates(), { class: "danger" }),
      ui.action("admin", "Push an update", () => pushUpdate(), { class: "primary" }),
    ),
    newestFirst.length > 0 && element("div", { class: "troubles" }, newestFirst.map(rollout)),
    ui.choices("state", FILTERS, place.get("state") ?? ""),
    ui.panel("", [], updateTable(updates), ui.pager(next)),
  ];
}
