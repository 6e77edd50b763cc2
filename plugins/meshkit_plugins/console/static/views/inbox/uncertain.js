// An action whose effect is unknown, and the ways to settle it.

import { call } from "../../host/http.js";
import { read } from "../../host/queries.js";
import { h } from "../../ui/dom.js";
import { bounded } from "../../ui/fold.js";
import { formatted } from "../../ui/formatted.js";
import { field, openForm } from "../../ui/forms.js";
import { loaded } from "../../ui/parts.js";
import { verbatim } from "../../ui/text.js";

/** @typedef {Wire["AuditRecord"]} Entry */

const AUDIT = "/v1/sessions/{session_id}/audit";
export const EFFECTS = {
  applied: "It took effect",
  "partly-applied": "It took effect in part",
  "not-applied": "It had no effect",
};

/** @param {Wire["WaitingAction"]} item @returns {import("../inbox.js").Request} */
export function uncertainAction({ id, action: { record, blocking } }) {
  const { target, settledBy, reason } = record;
  const consequence = blocking
    ? "Work that depends on it waits until you say what it did, or accept the risk."
    : "Work goes on. It stays here until you say what it did.";
  return {
    asks: `used ${record.tool ?? "a tool"}, and its effect is unknown`,
    detail: [
      target && bounded(target, formatted(`action ${id}`, "shell", target)),
      evidenceView(record),
      settledBy && [
        h(
          "p.muted",
          null,
          `${settledBy.name ?? settledBy.id} ${blocking ? "escalated it" : "accepted the risk"}:`,
        ),
        h("blockquote", null, reason && bounded(reason, verbatim(reason))),
      ],
      h("p.muted", null, consequence),
    ],
    actions: settlements(record),
  };
}

/** What the call was given. @param {Entry} entry */
function evidenceView({ scope, evidence = [] }) {
  if (!evidence.length) return null;
  const params = { session_id: scope, evidence_id: evidence[0].id };
  return loaded(read(`${AUDIT}/evidence/{evidence_id}`, params, "once"), ({ id, content }) => {
    const json = JSON.stringify(content);
    const shown = bounded(json.replaceAll("\\n", "\n"), formatted(id, "tool-input", json));
    return h("details", null, h("summary", null, "Arguments"), shown);
  });
}

/** A member's escalation only asks: the risk is still a person's to accept. @param {Entry} entry */
export function settlements({ scope, actionId, outcome, settledBy }) {
  const [route, params] = /** @type {const} */ ([
    `${AUDIT}/actions/{action_id}`,
    { session_id: scope, action_id: actionId },
  ]);
  const statement = { rows: 3, required: true };
  const accept = () =>
    openForm({
      title: "Go on without evidence",
      confirm: "Accept the risk",
      fields: () => field("Why", "reason", statement),
      submit: ({ reason }) => call("post", `${route}/escalate`, params, { reason }),
    });
  const resolve = () =>
    openForm({
      title: "What did it do?",
      confirm: "Resolve",
      fields: () => [
        field("Effect", "effect", { options: Object.entries(EFFECTS) }),
        field("Evidence", "evidence", {
          ...statement,
          hint: "What you checked, and what that showed.",
        }),
      ],
      submit: ({ effect, evidence }) =>
        call("post", `${route}/resolve`, params, {
          effect: /** @type {keyof typeof EFFECTS} */ (effect),
          evidence,
        }),
    });
  /** @type {import("../../ui/controls.js").Action[]} */
  const actions = [
    { label: "Accept the risk…", needs: "audit.reconcile", run: accept },
    { label: "Resolve…", needs: "audit.reconcile", run: resolve },
  ];
  return actions.slice(outcome === "escalated" && settledBy?.kind !== "member" ? 1 : 0);
}
