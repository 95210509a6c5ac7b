// A form over the page, and the line that says what came of it.

import { explained } from "./api.js";
import { byId, element, patch } from "./dom.js";
import { refresh } from "./refresh.js";
import { button, message, row } from "./widgets.js";

const TOAST_MS = 8000;

let toastTimer;

export function tell(text) {
  patch(byId("toast"), text);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => patch(byId("toast")), TOAST_MS);
}

// `submit` gets the form's fields, and gives what to tell. If it gives null, the dialog stays.
// With `danger`, the focus starts on `decline`, so that a stray Enter does no harm.
export function ask(
  { title, body, confirm, submit, oninput = null, danger = false, decline = "Cancel" },
) {
  const problem = element("p", { class: "problem", role: "alert" });
  const proceed = element(
    "button",
    { name: "proceed", class: danger ? "danger solid" : "primary" },
    confirm,
  );
  const close = button(decline, () => dialog.close(), { autofocus: danger });
  const onsubmit = async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    patch(close, "Close"); // which no longer stops it
    patch(problem);
    try {
      const outcome = await submit(form.elements);
      if (outcome === null) return;
      dialog.close();
      tell(outcome);
    } catch (error) {
      patch(problem, message(explained(error)));
      problem.scrollIntoView({ block: "nearest" });
      if (!dialog.open) tell(explained(error));
    } finally {
      form.ariaBusy = null;
      patch(close, decline);
      refresh();
    }
  };
  const form = element(
    "form",
    { onsubmit, oninput: () => oninput?.(form.elements) },
    element("h2", {}, title),
    body,
    problem,
    element("footer", {}, row(close, proceed)),
  );
  const dialog = element("dialog", { "aria-label": title, onclose: () => dialog.remove() }, form);
  document.body.append(dialog);
  dialog.showModal();
  oninput?.(form.elements);
}
