// The parts that views are made of.

import { element } from "./dom.js";
import { address, go, here, nearby } from "./place.js";
import { may } from "./session.js";

export const PAGE_ROWS = 25;
export const STATES = {
  reporting: "reporting",
  silent: "silent",
  never: "never seen",
  cloned: "cloned",
  revoked: "revoked",
};

export const note = (...words) => element("p", { class: "note" }, words);

export const code = (text) => text && element("code", {}, text);

// The gateway's messages set commands in backticks.
export const message = (text) =>
  element("span", {}, text.split("`").map((part, index) => (index % 2 ? code(part) : part)));

export const link = (to, ...words) => element("a", { href: address(to) }, words);

export const deviceLink = (device, tab) => link({ device, tab }, element("bdi", {}, device));

export const state = (name, label = STATES[name] ?? name) =>
  element("span", { class: `state ${name}` }, label);

export const tagLinks = (tags) =>
  tags.map((tag) => element("a", { class: "chip", href: address({ view: "devices", tag }) }, tag));

export const button = (label, onclick, attributes = {}) =>
  element("button", { type: "button", "data-key": label, onclick, ...attributes }, label);

// Nothing, unless the token's role allows it.
export const action = (role, label, onclick, attributes) =>
  may(role) && button(label, onclick, attributes);

export const row = (...parts) => element("div", { class: "row" }, parts);

export const heading = (title, ...actions) =>
  element("header", {}, element("h1", {}, title), row(actions));

export const panel = (title, aside, ...content) =>
  element(
    "section",
    { class: "panel", "data-key": title },
    title && element("header", {}, element("h2", {}, title), row(aside)),
    content,
  );

export const facts = (pairs) =>
  element(
    "dl",
    {},
    pairs.filter(([, value]) => value).map(([name, value]) =>
      element("div", { "data-key": name }, element("dt", {}, name), element("dd", {}, value))
    ),
  );

// `columns` maps each heading to what makes its cell from an item. An empty column is left out.
export function table(items, keyOf, columns, ifNone) {
  if (!items.length) return element("p", { class: "empty" }, ifNone);
  const column = (
    [label, cell],
  ) => [
    label,
    items.map((item) =>
      element("td", { "data-label": label, "data-key": label }, cell && cell(item))
    ),
  ];
  const shown = Object.entries(columns).map(column).filter(([, cells]) =>
    cells.some((one) => one.firstChild)
  );
  const line = (item, index) =>
    element("tr", { "data-key": keyOf(item) }, shown.map(([, cells]) => cells[index]));
  return element(
    "table",
    {},
    element(
      "thead",
      {},
      element("tr", {}, shown.map(([label]) => element("th", { "data-label": label }, label))),
    ),
    element("tbody", {}, items.map(line)),
  );
}

export const pageStart = () => here().getAll("after").at(-1);

// `next` is the following page's start, or null on the last.
export function pager(next) {
  const trail = here().getAll("after");
  const turn = (label, after, possible) =>
    button(label, () => go(nearby({ after })), { disabled: !possible });
  return (trail.length > 0 || next !== null) && element(
    "footer",
    {},
    note(`Page ${trail.length + 1}`),
    row(
      turn("Previous", trail.slice(0, -1), trail.length),
      turn("Next", [...trail, next], next !== null),
    ),
  );
}

// The rows to show and their pager, from a list that was fetched whole.
export function pageByPosition(items) {
  const start = Number(pageStart()) || 0, end = start + PAGE_ROWS;
  return [items.slice(start, end), pager(items.length > end ? end : null)];
}

// The same from the items that follow the id `pageStart()`. One too many shows that more follow.
export function pageById(items) {
  const shown = items.slice(0, PAGE_ROWS);
  return [shown, pager(items.length > PAGE_ROWS ? shown.at(-1).id : null)];
}

// Links that set one parameter of the address. `options` are [value, ...label].
export const choices = (name, options, chosen, kind = "choices", alsoReset = {}) =>
  element(
    "nav",
    { class: kind, "aria-label": name },
    options.map(([value, ...label]) =>
      element("a", {
        href: nearby({ [name]: value, after: null, ...alsoReset }),
        "aria-current": value === chosen && "true",
      }, label)
    ),
  );
