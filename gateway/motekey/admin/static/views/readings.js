// A device's tab of plots.

import { downloadReadings } from "../actions/download.js";
import { get } from "../api.js";
import { byId, element } from "../dom.js";
import { counted, length, stretch } from "../format.js";
import { go, nearby } from "../place.js";
import { chart } from "../plot/chart.js";
import { dayWith, periodAt, periodControls } from "../plot/period.js";
import { loadSeries } from "../plot/series.js";
import { button, code, note, row } from "../widgets.js";

const PLOTTED_AT_FIRST = 6;
const PANEL_PADDING_PX = 34;

export async function load(device, place) {
  const newest = get("readings", { device, limit: 1 });
  const period = periodAt(place) ?? dayWith((await newest)[0]);
  const [[latest], series] = await Promise.all([newest, loadSeries(device, period)]);
  return { latest, period, series, unfinished: !series.complete };
}

// A value's name is never empty and never holds a tab, so one tab stands for "none".
function chooser(names, chosen) {
  const toggle = (name) => {
    const value = names.filter((one) => (one === name) !== chosen.includes(one));
    go(nearby({ value: value.length ? value : "\t" }));
  };
  const chip = (name) =>
    button(name, () => toggle(name), {
      class: "chip",
      "aria-pressed": String(chosen.includes(name)),
    });
  return element(
    "div",
    { class: "values", role: "group", "aria-label": "Values" },
    names.map(chip),
  );
}

function extent(series, period) {
  return [
    `${stretch(period.since, period.until)}: ${counted(series.readings, "reading")}`,
    series.complete ? "." : " so far\u2026",
    series.values.size > 0 &&
    ` Each point is ${length(series.width / 1000)}, shaded from its lowest to its highest value.`,
    series.undated > 0 && ` Left out, as their time is unknown: ${series.undated}.`,
    series.moreValues && " It has more values than can be plotted.",
    series.damaged.length > 0 && ` Passed over as damaged: reading ${series.damaged.join(", ")}.`,
  ];
}

export function draw({ latest, period, series }, device, place) {
  const names = [...series.values.keys()];
  const chosen = place.has("value") ? place.getAll("value") : names.slice(0, PLOTTED_AT_FIRST);
  const layout = {
    ...period,
    width: byId("view").clientWidth - PANEL_PADDING_PX,
    bucketMs: series.width,
    intervalMs: 1000 * (device.interval_s ?? 0),
  };
  const download = () =>
    downloadReadings({
      device: device.name,
      since: period.since,
      until: period.preset ? null : period.until,
    });
  const ifNone = !latest ? "It has sent no readings." : "There are no values in this period.";
  return element(
    "section",
    { class: "panel", "data-key": "plots" },
    row(periodControls(period), button("Download", download, { class: "apart" })),
    names.length > 1 && chooser(names, chosen),
    names.filter((name) => chosen.includes(name)).map((name) =>
      chart(name, series.values.get(name), layout)
    ),
    !names.length && element("p", { class: "empty" }, ifNone),
    element("p", { id: "extent", class: "note" }, extent(series, period)),
    latest?.payload_hex &&
      note("Last payload: ", element("span", { class: "bytes" }, code(latest.payload_hex))),
  );
}
