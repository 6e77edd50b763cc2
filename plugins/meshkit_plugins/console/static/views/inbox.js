// Whatever waits for a person. The same cards show in the session and the runtime that they hold up.

import { about, call } from "../host/http.js";
import { read } from "../host/queries.js";
import { inbox } from "../host/records.js";
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { bounded } from "../ui/fold.js";
import { avatar, empty, loaded } from "../ui/parts.js";
import { verbatim } from "../ui/text.js";
import { sentence, time } from "../ui/words.js";
import { budgetRequest } from "./budgets.js";
import { approval } from "./inbox/approvals.js";
import { memberQuestion, runtimeQuestion } from "./inbox/questions.js";
import { uncertainAction } from "./inbox/uncertain.js";
import { takenBecause } from "./runtime/control.js";
import { waitingWork } from "./session/waiting-work.js";
import { sheet } from "./shell.js";
import { sessionLink } from "./usage.js";

/** @typedef {Wire["Inbox"]["items"][number]} Item */
/** @typedef {{asks: string, detail: View, actions: import("../ui/controls.js").Action[]}} Request */

/** @returns {import("./shell.js").Page} */
export function inboxPage() {
  const body = loaded(inbox(), ({ items }) =>
    items.length
      ? sheet(
          h(
            "div.stack",
            null,
            items.map((item) =>
              card(item, describe(item), item.sessionId && sessionLink(item.sessionId)),
            ),
          ),
        )
      : empty(
          "inbox",
          "Nothing waits for you",
          "Approvals, questions, checkpoints, budgets and uncertain actions arrive here, from every session.",
        ),
  );
  return { title: "Inbox", body };
}

/** @param {(item: Item) => boolean} belongs @param {View[]} [others] */
export function waitingHere(belongs, others = []) {
  const items = inbox().data?.items.filter(belongs) ?? [];
  const cards = [...items.map((item) => card(item, describe(item))), ...others];
  return cards.length > 0 && h("div.stack.waiting", { "aria-live": "polite", tabindex: 0 }, cards);
}

/** All that holds up a runtime, so that its own view is enough to get it going. @param {Wire["MeshSession"]} runtime */
export function waitingIn(runtime) {
  const { id, sessionId, projectMemberId, agentName, lifecycle } = runtime;
  // The inbox has only members' questions.
  const asksAlone = !projectMemberId && runtime.questions === "ask" && !lifecycle.termination;
  const asked = asksAlone && read("/v1/mesh/sessions/{runtime_id}/questions", about(runtime)).data;
  const own = (asked ? asked.questions : []).map((question) => {
    const request = runtimeQuestion(runtime, question);
    const actions = request.actions.map((one) => ({ ...one, unless: takenBecause(runtime) }));
    return card({ id: question.id ?? "", name: agentName }, { ...request, actions });
  });
  return waitingHere(
    (item) => item.sessionId === sessionId && [id, projectMemberId ?? id].includes(heldUp(item)),
    own,
  );
}

/** The id of the runtime or the member that waits. @param {Item} item */
function heldUp(item) {
  if (item.kind === "approval") return item.meshSessionId;
  if (item.kind === "clarification") return item.clarification.projectMemberId;
  if (item.kind === "access") return item.request.requesterId;
  return (item.kind === "action" && item.action.blocking && item.action.record.memberId) || "";
}

/** @param {{id: string, name: string, kind?: string, since?: string}} item @param {Request} request @param {View} [where] */
function card(item, { asks, detail, actions }, where) {
  const last = actions.length - 1;
  return h(
    "article.card.request",
    { key: `${item.kind} ${item.id}`, "aria-label": `${item.name} ${asks}` },
    h(
      "header",
      null,
      avatar(item.name),
      h("p.grow", null, h("strong", null, item.name), ` ${asks}`),
      where,
      time(item.since),
    ),
    detail,
    h(
      "footer",
      null,
      actions.map((action, index) => button({ look: index === last ? "primary" : "", ...action })),
    ),
  );
}

/** @param {Item} item @returns {Request} */
function describe(item) {
  switch (item.kind) {
    case "approval":
      return approval(item);
    case "clarification":
      return memberQuestion(item);
    case "delivery":
      return delivery(item);
    case "action":
      return uncertainAction(item);
    case "access":
      return access(item);
    case "budget":
      return budgetRequest(item);
    case "work":
      return waitingWork(item);
  }
}

/** @param {Wire["WaitingDelivery"]} item @returns {Request} */
function delivery({ id, sessionId, text }) {
  const params = { delivery_id: id, transcriptTargetId: sessionId };
  const resolving = (
    /** @type {string} */ label,
    /** @type {Wire["ResolutionBody"]["resolution"]} */ resolution,
  ) => ({
    label,
    needs: /** @type {const} */ ("session.manage"),
    run: () => call("post", "/v1/mesh/deliveries/{delivery_id}/resolve", params, { resolution }),
  });
  return {
    asks: "may not have finished with a message",
    detail: [
      h("blockquote", null, text == null ? "A private message" : bounded(text, verbatim(text))),
      h(
        "p.muted",
        null,
        "The host stopped while this was in flight. Nothing is sent twice unless you say so.",
      ),
    ],
    actions: [
      resolving("Drop it", "drop"),
      resolving("Send again", "retry"),
      resolving("It was done", "done"),
    ],
  };
}

/** @param {Wire["WaitingAccess"]} item @returns {Request} */
function access({ id, sessionId, request }) {
  const params = { session_id: sessionId, request_id: id };
  const answer = (/** @type {boolean} */ allow) => () =>
    call("post", "/v1/sessions/{session_id}/access-requests/{request_id}/answer", params, {
      allow,
    });
  return {
    asks: "wants to go beyond its delegation",
    detail: [h("p", null, request.summary), h("p.muted", null, sentence(request.whyAsked))],
    actions: [
      { label: "Deny", needs: "access.manage", run: answer(false) },
      { label: "Allow", icon: "check", needs: "access.manage", run: answer(true) },
    ],
  };
}
