// Signs in, and starts the page.

import { explained, get, Refused } from "./api.js";
import { byId, element, patch } from "./dom.js";
import { stamp } from "./format.js";
import * as frame from "./frame.js";
import { start } from "./refresh.js";
import { keepToken, noteRole, signOut, takeWhySignedOut, token } from "./session.js";

function askForToken(why) {
  byId("entry").hidden = false;
  patch(byId("turned-away"), why);
  byId("token").focus();
}

function showHolder({ name, role, expires_at }) {
  noteRole(role);
  patch(byId("holder"), element("bdi", {}, name ?? "Gateway's token"), element("small", {}, role));
  byId("holder").title = expires_at ? `Expires ${stamp(expires_at)}` : "";
}

async function enter() {
  try {
    showHolder(await get("token"));
  } catch (error) {
    // After a wrong token, the page is loading anew.
    if (token()) {
      askForToken(error instanceof Refused ? explained(error) : "The gateway does not answer.");
    }
    return;
  }
  byId("entry").remove();
  byId("site").hidden = false;
  start(frame);
}

byId("entry").onsubmit = (event) => {
  event.preventDefault();
  const secret = byId("token").value.trim();
  byId("token").value = "";
  if (!/^[!-~]+$/.test(secret)) return askForToken("That is not a token of this gateway.");
  keepToken(secret);
  enter();
};
byId("leave").onclick = () => signOut();
byId("skip").onclick = () => byId("view").focus();

if (token()) enter();
else askForToken(takeWhySignedOut());
