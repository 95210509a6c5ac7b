// Which period is plotted: one that ends now, or any other.

import { Refused } from "../api.js";
import { ask } from "../dialog.js";
import * as field from "../fields.js";
import { now } from "../format.js";
import { go, nearby } from "../place.js";
import { button, choices, note } from "../widgets.js";

const HOUR = 3600e3, DAY = 24 * HOUR;
const PRESETS = new Map(
  Object.entries({ hour: HOUR, day: DAY, week: 7 * DAY, month: 30 * DAY, year: 365 * DAY }),
);
const SHORTEST_MS = 10000;

const preset = (name) => ({ preset: name, since: now() - PRESETS.get(name), until: now() });

// Null unless the address names one.
export function periodAt(place) {
  const [since, until] = ["since", "until"].map((name) => Date.parse(place.get(name)));
  if (since < until) return { since, until };
  return PRESETS.has(place.get("period")) ? preset(place.get("period")) : null;
}

export function dayWith(latest) {
  const last = latest ? Date.parse(latest.measured_at) : now();
  return Math.abs(now() - last) < DAY
    ? preset("day")
    : { since: last - 23 * HOUR, until: last + HOUR };
}

export function showPeriod(from, to) {
  const [since, until] = [from, Math.max(to, from + SHORTEST_MS)].map((time) =>
    new Date(time).toISOString()
  );
  go(nearby({ period: null, since, until }));
}

const choose = (period) =>
  ask({
    title: "Choose a period",
    confirm: "Show",
    body: [
      field.period(period, { required: true }),
      note(`${field.zone()} You can also drag across a plot.`),
    ],
    submit(fields) {
      const [since, until] = [fields.since, fields.until].map((one) =>
        Date.parse(field.timeIn(one))
      );
      if (since >= until) {
        throw new Refused(422, { detail: "the period must start before it ends" });
      }
      showPeriod(since, until);
      return "";
    },
  });

export function periodControls(period) {
  const { since, until } = period, span = until - since;
  const move = (sign, label, start, end) =>
    button(sign, () => showPeriod(since + start * span, until + end * span), {
      "aria-label": label,
      title: label,
    });
  const presets = [...PRESETS.keys()].map((name) => [name, name]);
  return [
    choices("period", presets, period.preset, "choices", { since: null, until: null }),
    button("Other\u2026", () => choose(period)),
    move("\u2190", "Earlier", -0.5, -0.5),
    move("\u2192", "Later", 0.5, 0.5),
    move("\u2212", "Zoom out", -0.5, 0.5),
    move("+", "Zoom in", 0.25, -0.25),
  ];
}
