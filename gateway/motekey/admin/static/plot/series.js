// A device's buckets for a period. Each call fetches only what the last one did not.

import { read } from "../api.js";

const BUCKETS = 700;
// In seconds. Round widths give a node's readings an equal share of each bucket.
const WIDTHS = [
  1,
  2,
  5,
  10,
  30,
  60,
  120,
  180,
  300,
  600,
  900,
  1800,
  3600,
  7200,
  10800,
  21600,
  43200,
  86400,
];
// A period that ends now starts afresh once it has moved on by this share of its length.
const DRIFT = 0.02;

let kept = null;

function started(key, { since, until, preset }) {
  const rough = (until - since) / BUCKETS / 1000;
  const width = 1000 *
    (WIDTHS.find((seconds) => seconds >= rough) ?? 86400 * Math.ceil(rough / 86400));
  const end = preset ? until + 2 * DRIFT * (until - since) : until;
  const nothing = { values: new Map(), readings: 0, undated: 0, damaged: [], lastId: 0 };
  return { key, since, until: end, width, ...nothing };
}

function merge(buckets, [first, last, lowest, highest, total, count], width) {
  const number = Math.floor(first / width), old = buckets.get(number);
  buckets.set(number, {
    first: Math.min(first, old?.first ?? first),
    last: Math.max(last, old?.last ?? last),
    lowest: Math.min(lowest, old?.lowest ?? lowest),
    highest: Math.max(highest, old?.highest ?? highest),
    total: total + (old?.total ?? 0),
    count: count + (old?.count ?? 0),
  });
}

function take(series, answer, damaged) {
  for (const [name, buckets] of Object.entries(answer.values)) {
    if (!series.values.has(name)) series.values.set(name, new Map());
    for (const bucket of buckets) merge(series.values.get(name), bucket, series.width);
  }
  series.readings += answer.readings;
  series.undated += answer.undated;
  series.moreValues ||= answer.more_values;
  series.damaged.push(...damaged?.split(", ") ?? []);
  Object.assign(series, { lastId: answer.last_id, complete: answer.complete });
}

export async function loadSeries(device, period) {
  const key = JSON.stringify([device, period.preset ?? period]);
  if (
    kept?.key !== key || Math.abs(period.since - kept.since) > DRIFT * (period.until - period.since)
  ) {
    kept = started(key, period);
  }
  const series = kept, after = series.lastId;
  const [since, until] = [series.since, series.until].map((time) => new Date(time).toISOString());
  const response = await read("series", { device, since, until, width_ms: series.width, after });
  const answer = await response.json();
  // Another call may have brought the same readings meanwhile.
  if (series.lastId === after) {
    take(series, answer, response.headers.get("Motekey-Damaged-Readings"));
  }
  return series;
}
