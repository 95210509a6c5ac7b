// The fields of dialogs.

import { element } from "./dom.js";

const METHODS = [
  [0, "0: signatures"],
  [3, "3: static DH"],
  [1, "1: only the device signs"],
  [2, "2: only the gateway signs"],
];
const MINUTE_MS = 60000;
const PLAIN = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };

const labelled = (label, control, hint) =>
  element("label", { class: "field" }, label, control, hint && element("small", {}, hint));

export const input = (label, name, attributes = {}, hint = "") =>
  labelled(label, element("input", { name, ...PLAIN, ...attributes }), hint);

export const lines = (label, name, text = "", hint = "", attributes = {}) =>
  labelled(label, element("textarea", { name, rows: 3, ...PLAIN, ...attributes }, text), hint);

export function select(label, name, options, chosen, hint = "") {
  const option = ([value, text]) => element("option", { value, selected: value === chosen }, text);
  return labelled(label, element("select", { name }, options.map(option)), hint);
}

export const check = (label, name, checked = false) =>
  element(
    "label",
    { class: "check" },
    element("input", { type: "checkbox", name, checked }),
    label,
  );

export const pair = (...fields) => element("div", { class: "pair" }, fields);

export const more = (...fields) =>
  element(
    "details",
    {},
    element("summary", {}, "More options"),
    element("div", { class: "fields" }, fields),
  );

export const method = (chosen = 0, hint = "") =>
  select("EDHOC method", "method", METHODS, chosen, hint);

// One that is known can be changed, but not forgotten.
export const interval = (value, hint = "It counts as silent after three of these.") =>
  input(
    "Seconds between reports",
    "interval",
    { type: "number", min: 1, max: 604800, value, required: value != null },
    hint,
  );

export const message4 = (checked = true) => check("Expects EDHOC's message 4", "message4", checked);

// A line each, as a tag may hold commas and spaces.
export const tags = (present = []) =>
  lines("Tags", "tags", present.join("\n"), "One on each line.", {
    rows: Math.max(2, present.length + 1),
  });

export const tagsIn = (fields) =>
  fields.tags.value.split("\n").map((tag) => tag.trim()).filter(Boolean);

function time(label, name, milliseconds, attributes) {
  const local = milliseconds &&
    new Date(milliseconds - MINUTE_MS * new Date(milliseconds).getTimezoneOffset());
  const value = local ? local.toISOString().slice(0, 16) : "";
  return input(label, name, {
    type: "datetime-local",
    max: "9998-12-31T23:59",
    value,
    ...attributes,
  });
}

// The fields hold whole minutes, so the end is rounded up to leave nothing of the period out.
export const period = ({ since, until }, attributes = {}) =>
  pair(
    time("From", "since", since, attributes),
    time("Until", "until", until && Math.ceil(until / MINUTE_MS) * MINUTE_MS, attributes),
  );

export const timeIn = (field) => field.value && new Date(field.value).toISOString();

export const zone = () => `Times are in ${Intl.DateTimeFormat().resolvedOptions().timeZone}.`;
