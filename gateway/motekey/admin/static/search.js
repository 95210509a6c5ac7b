// A search box, whose text is kept in the address.

import { element } from "./dom.js";
import { here, nearby } from "./place.js";
import { refresh } from "./refresh.js";

const TYPING_PAUSE_MS = 200;

export function searchBox(name, label) {
  const oninput = ({ target }) => {
    history.replaceState(null, "", nearby({ [name]: target.value, after: null }));
    refresh(TYPING_PAUSE_MS);
  };
  const value = here().get(name) ?? "";
  return element("input", {
    type: "search",
    maxlength: 128,
    placeholder: label,
    "aria-label": label,
    value,
    oninput,
  });
}
