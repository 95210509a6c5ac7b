// Loads and draws the present view again and again, and says when that has stopped working.
//
// A view has `load(place)`, which gives its data, and `draw(data, place)`, which gives nodes.

import { explained, Refused } from "./api.js";
import { byId, element, patch } from "./dom.js";
import { stamp } from "./format.js";
import { here } from "./place.js";
import { message } from "./widgets.js";

const PERIOD_MS = 5000;
const OVERDUE_MS = 7000;

let frame, shown, freshAt, timer, alarm, drawing;
let turn = 0;

function showOutOfDate(cause) {
  const since = freshAt ? ` It was last right at ${stamp(freshAt)}.` : "";
  patch(byId("problem"), `This page is out of date: ${cause}.${since}`);
  frame.showHealth("out of date");
}

// An address that names nothing is the operator's mistake, and not the gateway's failure.
const mistaken = (error) => ({
  draw: () => [
    element("h1", {}, "Nothing here"),
    element("p", { class: "problem" }, message(explained(error))),
  ],
});

async function loaded(place) {
  const view = frame.viewAt(place);
  try {
    return { view, place, data: await view.load(place) };
  } catch (error) {
    if (![404, 409, 422].includes(error.status)) throw error;
    return { view: mistaken(error), place };
  }
}

function draw() {
  const { view, data, place } = shown;
  patch(
    byId("view"),
    element("div", { "data-key": frame.subjectOf(place) }, view.draw(data, place)),
  );
}

function show(next) {
  const moved = shown && frame.subjectOf(shown.place) !== frame.subjectOf(next.place);
  shown = next;
  draw();
  byId("view").removeAttribute("aria-busy");
  document.title = `${byId("view").querySelector("h1").textContent} \u00b7 motekey`;
  if (moved) {
    byId("view").focus({ preventScroll: true });
    scrollTo(0, 0);
  }
}

async function run(own) {
  alarm ??= setTimeout(() => showOutOfDate("the gateway does not answer"), OVERDUE_MS);
  let failure;
  try {
    await Promise.all([
      loaded(here()).then((next) => own === turn && show(next)),
      frame.load().then((data) => own === turn && frame.draw(data)),
    ]);
  } catch (error) {
    failure = error;
  }
  if (own !== turn) return;
  clearTimeout(alarm);
  alarm = null;
  if (failure) {
    showOutOfDate(failure instanceof Refused ? failure.message : "the gateway does not answer");
    if (!(failure instanceof Refused)) console.error(failure);
  } else {
    freshAt = Date.now();
    patch(byId("problem"));
  }
  const unfinished = !failure && shown.data?.unfinished;
  timer = setTimeout(() => document.hidden || refresh(), unfinished ? 0 : PERIOD_MS);
}

// Answers that are still on their way are ignored.
export function refresh(delayMs = 0) {
  clearTimeout(timer);
  timer = setTimeout(run, delayMs, ++turn);
}

// From the data at hand.
export function redraw() {
  cancelAnimationFrame(drawing);
  drawing = requestAnimationFrame(() => shown && draw());
}

export function start(withFrame) {
  frame = withFrame;
  addEventListener("hashchange", () => {
    byId("view").setAttribute("aria-busy", "true");
    refresh();
  });
  addEventListener("resize", redraw);
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
  refresh();
}
