// Numbers and times as people read them.

import { element } from "./dom.js";

const DAY = { year: "numeric", month: "short", day: "numeric" };
const CLOCK = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
const FULL = new Intl.DateTimeFormat([], {
  ...DAY,
  ...CLOCK,
  second: "2-digit",
  timeZoneName: "short",
});
const BRIEF = new Intl.DateTimeFormat([], { ...DAY, ...CLOCK, timeZoneName: "short" });
const UNITS = [[86400, "d"], [3600, "h"], [60, "min"]];

let clockOffset = 0;

export function setClock(gatewayTime) {
  clockOffset = Date.parse(gatewayTime) - Date.now();
}

// By the gateway's clock, which the browser's may not match.
export const now = () => Date.now() + clockOffset;

export const number = (count) => count.toLocaleString("en");

export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export const measured = (value) => String(Number(value.toPrecision(10)));

function inUnits(seconds, suits) {
  const [size, unit] = UNITS.find(([size]) => suits(size)) ?? [1, "s"];
  return `${Math.floor(seconds / size)} ${unit}`;
}

export const length = (seconds) => inUnits(seconds, (size) => seconds % size === 0);

export const stamp = (time) => FULL.format(new Date(time));

export const stretch = (from, to) => BRIEF.formatRange(from, to);

export const moment = (time) => element("time", { datetime: time }, stamp(time));

export function ago(time) {
  if (!time) return element("span", { class: "note" }, "never");
  const seconds = Math.max(0, (now() - Date.parse(time)) / 1000);
  return element(
    "time",
    { datetime: time, title: stamp(time) },
    `${inUnits(seconds, (size) => seconds >= 2 * size)} ago`,
  );
}

// Null unless the bytes are printable UTF-8.
export function asText(hex) {
  const bytes = Uint8Array.from(hex.match(/../g) ?? [], (pair) => parseInt(pair, 16));
  const text = new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
  return /^[^\p{C}\ufffd]+$/u.test(text) ? text : null;
}
