import { send } from "../api.js";
import { ask } from "../dialog.js";
import { element } from "../dom.js";
import * as field from "../fields.js";
import { code, facts } from "../widgets.js";

const described = ({ ca, kid, source }) =>
  facts([["CA", ca], ["Kid", code(kid)], ["From", code(source)]]);

export const approve = (applicant) =>
  ask({
    title: `Approve ${applicant.name}?`,
    confirm: "Approve",
    body: [described(applicant), field.tags()],
    async submit(fields) {
      await send("approve", { device: applicant.name, tags: field.tagsIn(fields) });
      return `Enrolled ${applicant.name}. It joins with its next handshake.`;
    },
  });

export const reject = (applicant) =>
  ask({
    title: `Reject ${applicant.name}?`,
    confirm: "Reject",
    danger: true,
    body: [
      described(applicant),
      element("p", {}, "It stays refused, unless you approve it later."),
    ],
    async submit() {
      await send("reject", { device: applicant.name });
      return `Rejected ${applicant.name}.`;
    },
  });
