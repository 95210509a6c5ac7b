// Rekeying and revoking. A target is { device } or { tag }.

import { Refused, send } from "../api.js";
import { ask } from "../dialog.js";
import { element } from "../dom.js";
import * as field from "../fields.js";
import { counted } from "../format.js";

export const rekey = (target) =>
  ask({
    title: target.tag ? `Rekey every device tagged ${target.tag}?` : `Rekey ${target.device}?`,
    confirm: "Rekey",
    body: [
      element("p", {}, "A node makes new session keys when it next reports. No reading is lost."),
      field.check("End the sessions now, without asking", "now"),
    ],
    async submit(fields) {
      const now = fields.now.checked;
      const { count } = await send(target.tag ? "groups/rekey" : "rekey", { ...target, now });
      if (!count) return "There is no session; the next handshake makes new keys.";
      const whose = target.tag ? counted(count, "device") : target.device;
      return now ? `Ended the sessions of ${whose}.` : `Asked ${whose} to renew.`;
    },
  });

export const revoke = (device) =>
  ask({
    title: `Revoke ${device}?`,
    confirm: "Revoke for good",
    danger: true,
    body: element(
      "p",
      {},
      "Its sessions end at once, and its key is refused for good. This cannot be undone: the node " +
        "will need a new key. Its readings stay.",
    ),
    async submit() {
      await send("revoke", { device });
      return `Revoked ${device}.`;
    },
  });

export const revokeGroup = (tag, members) =>
  ask({
    title: `Revoke every device tagged ${tag}?`,
    confirm: "Revoke for good",
    danger: true,
    body: [
      element(
        "p",
        {},
        `That is ${
          counted(members, "device")
        }, whatever the search shows. Their keys are refused ` +
          "for good, and each node will need a new one. This cannot be undone.",
      ),
      field.input("Type the tag to confirm", "tag", { required: true }),
    ],
    async submit(fields) {
      if (fields.tag.value.normalize().trim() !== tag) {
        throw new Refused(422, { detail: "that is not the tag" });
      }
      return `Revoked ${counted((await send("groups/revoke", { tag })).count, "device")}.`;
    },
  });
