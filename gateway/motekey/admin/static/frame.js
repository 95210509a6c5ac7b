// What surrounds every view: the menu, the gateway's health, and who is signed in.

import { get, health } from "./api.js";
import { byId, element, patch } from "./dom.js";
import { number, setClock } from "./format.js";
import { address, here } from "./place.js";
import * as attention from "./views/attention.js";
import * as audit from "./views/audit.js";
import * as device from "./views/device.js";
import * as devices from "./views/devices.js";
import * as downloads from "./views/downloads.js";
import * as keys from "./views/keys.js";
import * as pending from "./views/pending.js";
import * as refusals from "./views/refusals.js";
import * as updates from "./views/updates.js";

const VIEWS = new Map(
  Object.entries({ attention, devices, pending, refusals, updates, keys, downloads, audit }),
);
const HEALTH = { ok: "serving", stalled: "stalled", "store-failing": "store failing" };

function sectionOf(place) {
  if (place.has("device")) return "devices";
  return VIEWS.has(place.get("view")) ? place.get("view") : "attention";
}

export const viewAt = (place) => (place.has("device") ? device : VIEWS.get(sectionOf(place)));

export const subjectOf = (place) => `${sectionOf(place)} ${place.get("device") ?? ""}`;

export function showHealth(status) {
  patch(byId("health"), HEALTH[status] ?? status);
  byId("health").className = `state ${status === "ok" ? "reporting" : "failed"}`;
}

export const load = () => Promise.all([health(), get("site"), get("attention")]);

export function draw([status, site, troubles]) {
  setClock(site.now);
  showHealth(status);
  const counts = { attention: attention.total(troubles), pending: troubles.pending };
  const item = ([view, { title }]) =>
    element(
      "a",
      { href: address({ view }), "aria-current": view === sectionOf(here()) && "page" },
      title,
      counts[view] > 0 && element("span", { class: "count" }, number(counts[view])),
    );
  const [menu, before] = [byId("menu"), byId("menu").querySelector("[aria-current]")];
  patch(menu, [...VIEWS].map(item));
  // On a phone the menu is a row that scrolls.
  const current = menu.querySelector("[aria-current]");
  if (current !== before) {
    menu.scrollLeft = current.offsetLeft - (menu.clientWidth - current.clientWidth) / 2;
  }
}
