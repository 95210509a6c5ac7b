// One value over time: a line through each bucket's mean, in a band of its extremes.

import { element, shape } from "../dom.js";
import { measured, stamp, stretch } from "../format.js";
import { cursor, handlers, middle, pointedAt } from "./cursor.js";
import { runsOf } from "./gaps.js";
import { levels, timeMarks } from "./scales.js";

const TOP = 8, BOTTOM = 138, HEIGHT = 160, RIGHT_MARGIN = 8, DIGIT_PX = 7, HALF_LABEL_PX = 24;
const FEW_POINTS = 80;

const mean = (bucket) => bucket.total / bucket.count;

function geometry({ since, until, width }, marks) {
  const left = 12 + DIGIT_PX * Math.max(5, ...marks.map((level) => String(level).length));
  const right = width - RIGHT_MARGIN;
  const within = (share) => Math.max(0, Math.min(1, share));
  return {
    left,
    right,
    x: (time) => (left + (right - left) * within((time - since) / (until - since))).toFixed(1),
    y: (value) =>
      (BOTTOM - (BOTTOM - TOP) * (value - marks[0]) / (marks.at(-1) - marks[0])).toFixed(1),
    timeAt({ clientX, currentTarget }) {
      const box = currentTarget.getBoundingClientRect();
      return since +
        (until - since) * within(((clientX - box.x) * width / box.width - left) / (right - left));
    },
  };
}

function axes(marks, { since, until }, { left, right, x, y }) {
  const level = (value) => [
    shape("line", { x1: left, x2: right, y1: y(value), y2: y(value) }),
    shape("text", { x: left - 8, y: y(value), dy: 4, "text-anchor": "end" }, String(value)),
  ];
  const moment = ([time, label]) => [
    shape("line", { x1: x(time), x2: x(time), y1: TOP, y2: BOTTOM + 4 }),
    shape("text", {
      x: Math.min(x(time), right - HALF_LABEL_PX / 2),
      y: HEIGHT - 5,
      "text-anchor": "middle",
    }, label),
  ];
  return shape(
    "g",
    { class: "axes" },
    marks.map(level),
    timeMarks(since, until, right - left).map(moment),
  );
}

function traces(runs, few, { x, y }) {
  const points = (run, level) => run.map((bucket) => `${x(middle(bucket))} ${y(level(bucket))}`);
  const band = (run) =>
    `M${
      [...points(run, (one) => one.highest), ...points(run, (one) => one.lowest).reverse()].join(
        "L",
      )
    }Z`;
  const dotted = runs.filter((run) => few || run.length === 1).flat();
  return [
    shape("path", { class: "band", d: runs.map(band).join("") }),
    shape("path", {
      class: "mean",
      d: runs.map((run) => `M${points(run, mean).join("L")}`).join(""),
    }),
    shape("path", {
      class: "dots",
      d: points(dotted, mean).map((point) => `M${point}h0`).join(""),
    }),
  ];
}

function shaded(kind, ends, { x }) {
  const [start, end] = ends.map((time) => Number(x(time))).sort((a, b) => a - b);
  return shape("rect", {
    class: kind,
    x: start,
    width: Math.max(1, end - start),
    y: TOP,
    height: BOTTOM - TOP,
  });
}

function readOut(bucket) {
  if (bucket.count === 1) {
    return [element("b", {}, measured(bucket.lowest)), ` \u00b7 ${stamp(bucket.first)}`];
  }
  const { lowest, highest } = bucket;
  const range = lowest === highest
    ? measured(lowest)
    : `${measured(lowest)} to ${measured(highest)}`;
  return [element("b", {}, range), ` \u00b7 ${stretch(bucket.first, bucket.last)}`];
}

export function chart(name, numbered, layout) {
  const buckets = [...numbered.values()].sort((a, b) => a.first - b.first);
  const lowest = Math.min(...buckets.map((one) => one.lowest));
  const highest = Math.max(...buckets.map((one) => one.highest));
  const marks = levels(lowest, highest), frame = geometry(layout, marks);
  const { runs, gaps } = runsOf(buckets, layout), pointed = pointedAt(buckets);
  const extremes = `lowest ${measured(lowest)}, highest ${measured(highest)}`;
  const at = frame.x(middle(pointed));
  const plot = shape(
    "svg",
    {
      viewBox: `0 0 ${layout.width} ${HEIGHT}`,
      tabindex: 0,
      role: "img",
      "aria-label": `${name}: ${extremes}. The arrow keys read each point.`,
      ...handlers(buckets, frame.timeAt),
    },
    shape("g", {}, gaps.map((gap) => shaded("gap", gap, frame))),
    axes(marks, layout, frame),
    traces(runs, buckets.length < FEW_POINTS, frame),
    cursor.dragged && shaded("dragged", [cursor.dragged.time, cursor.time], frame),
    cursor.time !== null && shape("line", { class: "cursor", x1: at, x2: at, y1: TOP, y2: BOTTOM }),
    shape("circle", { cx: at, cy: frame.y(mean(pointed)), r: 3.5 }),
  );
  const caption = element(
    "figcaption",
    {},
    element("span", {}, element("h3", {}, name), element("span", { class: "extremes" }, extremes)),
    element(
      "span",
      { class: "read-out", "aria-live": cursor.time !== null && "polite" },
      readOut(pointed),
    ),
  );
  return element("figure", { "data-key": name }, caption, plot);
}
