// The card of a tool call that waits for permission.

import { about, call } from "../../host/http.js";
import { h } from "../../ui/dom.js";
import { field, openForm } from "../../ui/forms.js";
import { literal } from "../../ui/text.js";
import { callView } from "../runtime/call.js";
import { takenBecause } from "../runtime/control.js";

/** @param {Wire["WaitingApproval"]} item @returns {import("../inbox.js").Request} */
export function approval({ id, sessionId, meshSessionId, approval: { tool, text } }) {
  const runtime = { id: meshSessionId, sessionId };
  const answer = (/** @type {Omit<Wire["ApprovalAnswer"], "requestId">} */ given) =>
    call("post", "/v1/mesh/sessions/{runtime_id}/approval", about(runtime), {
      requestId: id,
      ...given,
    });
  const explain = () =>
    openForm({
      title: `Deny ${tool.name}`,
      confirm: "Deny",
      fields: () =>
        field("What should it do instead?", "reason", { rows: 3, required: true, maxlength: 4096 }),
      submit: ({ reason }) => answer({ allow: false, reason }),
    });
  /** @type {import("../../ui/controls.js").Action[]} */
  const actions = [
    { label: "Redirect…", look: "quiet", run: explain },
    { label: "Deny", run: () => answer({ allow: false }) },
    { label: "Allow for this runtime", run: () => answer({ allow: true, scope: "session" }) },
    { label: "Allow", icon: "check", run: () => answer({ allow: true }) },
  ];
  const unless = takenBecause(runtime);
  return {
    asks: `wants to use ${tool.name}`,
    detail: [
      callView(`approval ${id}`, { ...tool, input: tool.input ?? text }),
      tool.cwd && h("p.muted", null, "In ", literal(tool.cwd)),
    ],
    actions: actions.map((action) => ({ ...action, needs: "runtime.approve", unless })),
  };
}
