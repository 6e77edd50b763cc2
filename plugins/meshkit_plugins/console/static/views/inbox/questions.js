// The cards of questions: one that a member posted, and one that an agent's provider waits for.

import { about, call } from "../../host/http.js";
import { h } from "../../ui/dom.js";
import { formatted } from "../../ui/formatted.js";
import { field, invalid, openForm } from "../../ui/forms.js";

/** @typedef {import("../../ui/controls.js").Action} Action */
/** @typedef {import("../inbox.js").Request} Request */
/** @typedef {NonNullable<Wire["Clarification"]["asked"]>} Question */
/**
 * @typedef {object} Answering
 * @property {string} id
 * @property {string} name
 * @property {Permission} needs
 * @property {Action} dismiss
 * @property {(answers: string[][]) => Promise<unknown>} send For each question, what was chosen.
 */

/** @param {Wire["WaitingQuestion"]} item @returns {Request} */
export function memberQuestion({ id, sessionId, name, clarification: { questions, asked } }) {
  const route = "/v1/sessions/{session_id}/clarifications/{clarification_id}";
  const params = { session_id: sessionId, clarification_id: id };
  const posted = questions.map(({ question, options = [] }) => ({
    text: question,
    options: options.map((label) => ({ label })),
    freeText: true,
  }));
  const numbered = (/** @type {string[]} */ chosen, /** @type {number} */ index) =>
    `${questions.length > 1 ? `${index + 1}. ` : ""}${chosen.join(", ")}`;
  return request(asked ? [asked] : posted, {
    id,
    name,
    needs: "session.post",
    dismiss: {
      label: "Dismiss",
      needs: "session.manage",
      run: () => call("delete", route, params),
    },
    send: (answers) =>
      call("post", `${route}/answer`, params, {
        answer: asked ? answers[0] : answers.map(numbered).join("\n"),
      }),
  });
}

/** That of a runtime which is no member's. @param {Wire["MeshSession"]} runtime @param {Question} question */
export function runtimeQuestion(runtime, question) {
  const [id, needs] = [question.id ?? "", /** @type {const} */ ("runtime.control")];
  const reply = (/** @type {string[] | null} */ answer) =>
    call("post", "/v1/mesh/sessions/{runtime_id}/answer", about(runtime), {
      questionId: id,
      answer,
    });
  return request([question], {
    id,
    name: runtime.agentName,
    needs,
    dismiss: { label: "Dismiss", needs, run: () => reply(null) },
    send: ([answer]) => reply(answer),
  });
}

/** A lone choice takes one press, and all else a form. @param {Question[]} questions @param {Answering} answering @returns {Request} */
function request(questions, { id, name, needs, dismiss, send }) {
  const [{ options = [], multiple, freeText, secret }] = questions;
  const lone = questions.length === 1 && !multiple;
  const wording = (/** @type {Question} */ { header, text }, /** @type {number} */ index) => [
    header && h("small", null, header),
    formatted(`${id} ${index}`, "markdown", text),
  ];
  const write = () =>
    openForm({
      title: `Answer ${name}`,
      confirm: "Send",
      fields: () => questions.map((one, index) => fieldsOf(one, index, wording(one, index))),
      submit: (_, { data }) => send(questions.map((one, index) => chosenIn(data, one, index))),
    });
  const explained = options.filter(({ description }) => description);
  return {
    asks: secret ? "asks for a secret" : `has ${questions.length > 1 ? "questions" : "a question"}`,
    detail: [
      questions.map(wording),
      explained.map(({ label, description }) => h("p.muted", null, `${label}: ${description}`)),
    ],
    actions: [
      { ...dismiss, look: "quiet" },
      // No option is the default, so none looks like it.
      ...(lone ? options : []).map(({ label }) => ({
        label,
        look: "",
        needs,
        run: () => send([[label]]),
      })),
      ...(!lone || freeText ? [{ label: "Answer…", needs, run: write }] : []),
    ],
  };
}

/** @param {Question} question @param {number} index @param {View} wording */
function fieldsOf({ options = [], multiple, freeText, secret }, index, wording) {
  const choice = (/** @type {(typeof options)[number]} */ { label, description }) =>
    h(
      "label.choice",
      null,
      h("input", { type: multiple ? "checkbox" : "radio", name: `choice-${index}`, value: label }),
      h("span", null, label, description && h("small", null, description)),
    );
  const look = secret ? { type: "password", hint: "Only its provider gets this." } : { rows: 2 };
  const own = options.length ? "Or in your own words" : "Answer";
  return h(
    "fieldset.question",
    { "aria-labelledby": `question-${index}` },
    h("div", { id: `question-${index}` }, wording),
    options.map(choice),
    freeText && field(own, `answer-${index}`, look),
  );
}

/** @param {FormData} data @param {Question} question @param {number} index */
function chosenIn(data, { multiple, secret, freeText }, index) {
  const text = `${data.get(`answer-${index}`) ?? ""}`;
  const typed = [secret ? text : text.trim()].filter(Boolean);
  const ticked = data.getAll(`choice-${index}`).map(String);
  const chosen = multiple || !typed.length ? [...ticked, ...typed] : typed;
  if (chosen.length) return chosen;
  throw invalid({ [`answer-${index}`]: freeText ? "Give an answer." : "Choose an option." });
}
