// The moment that is pointed at, which all plots share, and dragging to zoom.

import { redraw } from "../refresh.js";
import { showPeriod } from "./period.js";

const LEAST_DRAG_PX = 6;

export const cursor = { time: null, dragged: null };

function point(time, dragged = cursor.dragged) {
  Object.assign(cursor, { time, dragged });
  redraw();
}

export const middle = (bucket) => (bucket.first + bucket.last) / 2;

export function pointedAt(buckets) {
  if (cursor.time === null) return buckets.at(-1);
  const distance = (bucket) => Math.abs(middle(bucket) - cursor.time);
  return buckets.reduce((best, bucket) => (distance(bucket) < distance(best) ? bucket : best));
}

function onkeydown(event, buckets) {
  const [index, stride] = [buckets.indexOf(pointedAt(buckets)), event.shiftKey ? 20 : 1];
  const target =
    { ArrowLeft: index - stride, ArrowRight: index + stride, Home: 0, End: Infinity }[event.key];
  if (target === undefined || event.altKey || event.metaKey) return;
  event.preventDefault();
  point(middle(buckets[Math.max(0, Math.min(buckets.length - 1, target))]));
}

// `timeAt` turns a pointer's event into a time.
export const handlers = (buckets, timeAt) => ({
  onkeydown: (event) => onkeydown(event, buckets),
  onblur: () => point(null),
  onpointermove: (event) => point(timeAt(event)),
  onpointerleave: (event) => event.pointerType === "mouse" && point(null, null),
  onpointerdown(event) {
    const drags = event.pointerType === "mouse" && event.button === 0;
    if (drags) event.currentTarget.setPointerCapture(event.pointerId);
    point(timeAt(event), drags ? { time: timeAt(event), x: event.clientX } : null);
  },
  onpointerup(event) {
    const { dragged } = cursor, time = timeAt(event);
    point(time, null);
    if (dragged && Math.abs(event.clientX - dragged.x) >= LEAST_DRAG_PX) {
      showPeriod(Math.min(time, dragged.time), Math.max(time, dragged.time));
    }
  },
});
