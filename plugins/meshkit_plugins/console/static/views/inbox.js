// Whatever waits for a person. The same cards show in the session and the runtime that they hold up.

import { about, call } from "../host/http.js";
import { inbox } from "../host/records.js";
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { formatted } from "../ui/formatted.js";
import { checkbox, field, openForm } from "../ui/forms.js";
import { avatar, empty, loaded } from "../ui/parts.js";
import { sentence, time } from "../ui/words.js";
import { callView } from "./runtime/call.js";
import { evidenceView, settlements } from "./session/audit.js";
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
            items.map((item) => card(item, item.sessionId && sessionLink(item.sessionId))),
          ),
        )
      : empty(
          "inbox",
          "Nothing waits for you",
          "Approvals, questions, checkpoints and uncertain actions arrive here, from every session.",
        ),
  );
  return { title: "Inbox", body };
}

/** @param {(item: Item) => boolean} belongs @param {string | false} [unless] Why none can be answered. */
export function waitingHere(belongs, unless) {
  const items = inbox().data?.items.filter(belongs) ?? [];
  return (
    items.length > 0 &&
    h(
      "div.stack.waiting",
      { "aria-live": "polite" },
      items.map((item) => card(item, null, unless)),
    )
  );
}

/** @param {Item} item @param {View} where @param {string | false} [unless] */
function card(item, where, unless) {
  const { asks, detail, actions } = describe(item);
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
      actions.map((action, index) =>
        button({ look: index === last ? "primary" : "", unless, ...action }),
      ),
    ),
  );
}

/** @param {Item} item @returns {Request} */
function describe(item) {
  switch (item.kind) {
    case "approval":
      return approval(item);
    case "clarification":
      return question(item);
    case "delivery":
      return delivery(item);
    case "action":
      return action(item);
    case "access":
      return access(item);
    case "work":
      return waitingWork(item);
  }
}

/** @param {Wire["WaitingApproval"]} item @returns {Request} */
function approval({ id, sessionId, meshSessionId, approval: { tool, text } }) {
  const needs = "runtime.approve";
  const answer = (/** @type {boolean} */ allow, reason = "") =>
    call(
      "post",
      "/v1/mesh/sessions/{runtime_id}/approval",
      about({ id: meshSessionId, sessionId }),
      { requestId: id, allow, reason: reason || undefined },
    );
  const explain = () =>
    openForm({
      title: `Deny ${tool.name}`,
      confirm: "Deny",
      fields: () =>
        field("What should it do instead?", "reason", { rows: 3, required: true, maxlength: 4096 }),
      submit: ({ reason }) => answer(false, reason),
    });
  return {
    asks: `wants to use ${tool.name}`,
    detail: [
      callView(`approval ${id}`, { ...tool, input: tool.input ?? text }),
      tool.cwd && h("p.muted", null, "In ", h("code", null, tool.cwd)),
    ],
    actions: [
      { label: "Redirect…", look: "quiet", needs, run: explain },
      { label: "Deny", needs, run: () => answer(false) },
      { label: "Allow", icon: "check", needs, run: () => answer(true) },
    ],
  };
}

/** @param {Wire["WaitingQuestion"]} item @returns {Request} */
function question({ id, sessionId, name, clarification: { questions, asked: full } }) {
  const route = "/v1/sessions/{session_id}/clarifications/{clarification_id}";
  const [params, needs] = [
    { session_id: sessionId, clarification_id: id },
    /** @type {const} */ ("session.post"),
  ];
  /** @type {import("../ui/controls.js").Action} */
  const dismiss = {
    label: "Dismiss",
    look: "quiet",
    needs: "session.manage",
    run: () => call("delete", route, params),
  };
  const submit = (/** @type {string | string[]} */ answer) =>
    call("post", `${route}/answer`, params, { answer });
  if (full) return providerQuestion(name, full, dismiss, submit);
  const asked = () =>
    questions.map(({ question, options = [] }) =>
      h(
        "p",
        null,
        question,
        questions.length > 1 && options.length > 0 && ` (${options.join(" / ")})`,
      ),
    );
  const write = () =>
    openForm({
      title: `Answer ${name}`,
      confirm: "Send",
      fields: () => [asked(), field("Answer", "answer", { rows: 3, required: true })],
      submit: ({ answer }) => submit(answer),
    });
  const choices = questions.length === 1 ? (questions[0].options ?? []) : [];
  return {
    asks: "has a question",
    detail: asked(),
    actions: [
      dismiss,
      ...choices.map((answer) => ({ label: answer, needs, run: () => submit(answer) })),
      { label: "Answer…", needs, run: write },
    ],
  };
}

/**
 * One that came through the member's provider, which takes only an answer that fits.
 * @param {string} name
 * @param {NonNullable<Wire["Clarification"]["asked"]>} question
 * @param {import("../ui/controls.js").Action} dismiss
 * @param {(answer: string[]) => Promise<unknown>} submit
 * @returns {Request}
 */
function providerQuestion(name, question, dismiss, submit) {
  const { text, options = [], multiple, freeText, secret } = question;
  const needs = /** @type {const} */ ("session.post");
  const asked = () => [
    h("p.verbatim", null, text),
    options.map((one) => one.description && h("p.muted", null, `${one.label}: ${one.description}`)),
  ];
  const look = secret ? { type: "password", hint: "Only its provider gets this." } : { rows: 3 };
  const write = () =>
    openForm({
      title: `Answer ${name}`,
      confirm: "Send",
      fields: () => [
        asked(),
        multiple && options.map((one, index) => checkbox(one.label, `option ${index}`)),
        freeText && field("Answer", "answer", { ...look, required: !multiple }),
      ],
      submit: (values, { data }) => {
        const ticked = options.filter((_, index) => data.has(`option ${index}`));
        const typed = secret ? `${data.get("answer") ?? ""}` : values.answer;
        return submit([...ticked.map((one) => one.label), typed].filter(Boolean));
      },
    });
  const choices = multiple ? [] : options;
  return {
    asks: secret ? "asks for a secret" : "has a question",
    detail: asked(),
    actions: [
      dismiss,
      ...choices.map(({ label }) => ({ label, needs, run: () => submit([label]) })),
      ...(multiple || freeText ? [{ label: "Answer…", needs, run: write }] : []),
    ],
  };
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
      h("blockquote", null, text ?? "A private message"),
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

/** @param {Wire["WaitingAction"]} item @returns {Request} */
function action({ sessionId, action: { record, blocking } }) {
  const consequence = blocking
    ? "Work that depends on it waits until you say what it did."
    : "It is escalated, so work goes on. It stays here until you say what it did.";
  return {
    asks: `used ${record.tool ?? "a tool"}, and its effect is unknown`,
    detail: [
      record.target && formatted(`action ${record.seq}`, "shell", record.target),
      record.evidence?.[0] && evidenceView(sessionId, record.evidence[0].id),
      h("p.muted", null, consequence),
    ],
    actions: settlements(record),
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
