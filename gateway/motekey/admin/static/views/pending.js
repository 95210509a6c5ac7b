import { approve, reject } from "../actions/approve.js";
import { get } from "../api.js";
import { element } from "../dom.js";
import { ago } from "../format.js";
import { may } from "../session.js";
import * as ui from "../widgets.js";

export const title = "Approvals";

const showsRejected = (place) => place.get("state") === "rejected";

export const load = (place) => get("pending", { rejected: showsRejected(place) });

export function draw(applicants, place) {
  const rejected = showsRejected(place);
  const [shown, pager] = ui.pageByPosition(applicants);
  const decide = (one) =>
    ui.row(
      ui.button("Approve", () => approve(one)),
      !rejected && ui.button("Reject", () => reject(one), { class: "danger" }),
    );
  const columns = {
    Name: (one) => element("bdi", {}, one.name),
    CA: (one) => one.ca,
    Kid: (one) => ui.code(one.kid),
    "Last tried": !rejected && ((one) => ago(one.last_seen)),
    From: (one) => ui.code(one.source),
    "": may("admin") && decide,
  };
  const ifNone = rejected ? "No device has been rejected." : "No device waits for approval.";
  return [
    ui.heading(
      title,
      ui.choices("state", [["", "waiting"], ["rejected", "rejected"]], rejected ? "rejected" : ""),
    ),
    ui.panel("", [], ui.table(shown, (one) => one.name, columns, ifNone), pager),
    ui.note(
      "A device waits here once it has shown a certificate from a CA of ",
      ui.code("motekey trust list"),
      ".",
    ),
  ];
}
