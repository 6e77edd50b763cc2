// A timeline's events as rows. A result joins its call, and a subagent's events nest under theirs.

import { about } from "../../host/http.js";
import { read } from "../../host/queries.js";
import { button } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { bounded, fold, PROSE } from "../../ui/fold.js";
import { formatted } from "../../ui/formatted.js";
import { icon } from "../../ui/icons.js";
import { loaded } from "../../ui/parts.js";
import { local } from "../../ui/state.js";
import { oneLine, verbatim } from "../../ui/text.js";
import { cost, count, failureText, time } from "../../ui/words.js";
import { outputView, toolView } from "./call.js";
import { failureView } from "./failures.js";
import { onTerminal } from "./terminal.js";

/** @typedef {Wire["Event"]} Event */
/** @typedef {Wire["MeshSession"]} Runtime */
/** @typedef {import("./call.js").Call & {nested: Entry[]}} Entry */

const LONG_PROMPT = 600;
/** How the host introduces the messages of a member's turn. */
const MESSAGES_FOLLOW = '\n\nNew messages follow. Only lines that don\'t start with ">" are from';
const MARKS = { pending: "☐", in_progress: "◐", completed: "☑" };
const ENDS = {
  completed: "Turn completed",
  aborted: "Turn interrupted",
  error: "Turn failed",
  length: "Turn cut off at the model's limit",
  "content-filter": "Turn stopped by the vendor's filter",
};

/** @param {Runtime} runtime @param {string} name @param {Event[]} events */
export function eventsView(runtime, name, events) {
  const refusals = refusalsOf(runtime, events);
  const lastEnd = events.findLast(({ kind }) => kind === "turn-end");
  /** @param {Entry} entry */
  const contentOf = (entry) => {
    const { event, nested } = entry;
    if (event.kind === "turn-end") return turnEnd(event, event === lastEnd ? runtime : undefined);
    if (event.kind !== "tool-call" && event.kind !== "tool-result") return content(runtime, event);
    const refusal = refusals.get(event.tool?.callId);
    const over = entry.over || !!runtime.lifecycle.termination;
    const setting = { folder: runtime.workingPath, nested: nested.map(row), refusal };
    return toolView({ ...entry, over }, setting);
  };
  /** @param {Entry} entry @returns {View} */
  const row = (entry) => {
    const { event, result } = entry;
    if (event.kind === "turn-start") return null;
    const [raw, setRaw] = local(`raw ${event.id}`, false);
    const flip = { label: raw ? "Show the event" : "Show raw frames", run: () => setRaw(!raw) };
    return h(
      "div.event",
      { key: event.id, class: event.kind, "data-event": event.id },
      h(
        "div.grow",
        null,
        raw ? [event, result].map((one) => one && rawView(runtime, one)) : contentOf(entry),
      ),
      button({
        ...flip,
        icon: "code",
        look: `quiet small icon-only ${raw ? "pressed" : "on-hover"}`,
      }),
    );
  };
  return h(
    "div.events",
    { role: "log", "aria-label": `What ${name} does`, "aria-live": "off" },
    nest(events).map(row),
  );
}

/** @param {Event[]} events */
export function nest(events) {
  /** @type {Entry[]} */
  const top = [];
  /** @type {Map<string | null | undefined, Entry>} */
  const calls = new Map();
  /** @type {Map<string | null | undefined, Entry>} */
  const unanswered = new Map();
  for (const event of events) {
    const called = event.kind === "tool-result" && unanswered.get(event.tool?.callId);
    if (called) {
      called.result = event;
      unanswered.delete(event.tool?.callId);
      continue;
    }
    const entry = { event, nested: [], over: false };
    (calls.get(event.parentId)?.nested ?? top).push(entry);
    if (event.kind === "tool-call") {
      calls.set(event.id, entry);
      unanswered.set(event.tool?.callId, entry);
    } else if (event.kind === "turn-end") for (const open of unanswered.values()) open.over = true;
  }
  return top;
}

/**
 * Why a rule refused a call, by the call's id. To its provider that was a denial like a person's,
 * so only the audit knows.
 * @param {Runtime} runtime
 * @param {Event[]} events
 */
function refusalsOf({ sessionId, projectMemberId }, events) {
  const failed = (/** @type {Event} */ { approval, tool }) =>
    approval === "denied" || tool?.status === "declined" || tool?.status === "failed";
  const found =
    projectMemberId && events.some(failed)
      ? read("/v1/sessions/{session_id}/audit", {
          session_id: sessionId,
          member: projectMemberId,
          outcome: ["refused"],
        })
      : undefined;
  const refused = found?.data?.records.filter(({ callId }) => callId) ?? [];
  const plainly = (/** @type {string} */ why) =>
    why.replace(/the action act_\w+/, "an earlier action");
  return new Map(
    refused.map(({ callId, reason }) => [callId, plainly(reason ?? "a rule refused it")]),
  );
}

/** @param {Runtime} runtime @param {Event} event @returns {View} */
function content(runtime, event) {
  const { id, kind, streaming, diagnostic, checklist, question, mode } = event;
  const text = event.text ?? "";
  const whole = () => bounded(text, verbatim(text));
  const preview = oneLine(text);
  switch (kind) {
    case "assistant-message":
      if (onTerminal(runtime)) return outputView(text, true);
      return h("div", { class: streaming && "streaming" }, prose(id, text));
    case "user-message":
      return h("div.prompt", null, promptView(runtime, id, text));
    case "reasoning": {
      const title = streaming ? "Thinking" : "Thought";
      return fold(id, { symbol: "spark", title, preview, open: streaming }, () => prose(id, text));
    }
    case "context-compaction":
      return fold(id, { symbol: "archive", title: "Context compacted", preview }, whole);
    case "system":
      if (checklist) return checklistView(id, checklist);
      if (question) return questionView(id, question);
      if (mode) return remark("plan", mode === "plan" ? "Now in plan mode" : "Left plan mode");
      if (!diagnostic) return fold(id, { symbol: "info", title: "Notice", preview }, whole);
      return fold(
        id,
        { symbol: "alert", title: "Warning", preview: oneLine(failureText(diagnostic)) },
        whole,
      );
    default:
      return remark(
        "alert",
        diagnostic?.message ?? "A record of a kind that the adapter doesn't know",
      );
  }
}

/** @param {import("../../ui/icons.js").IconName} symbol @param {string} text */
const remark = (symbol, text) => h("p.line.muted", null, icon(symbol), text);

/** @param {string} id @param {string} text */
const prose = (id, text) => bounded(text, formatted(id, "markdown", text), PROSE);

/** @param {Runtime} runtime @param {string} id @param {string} text */
function promptView(runtime, id, text) {
  const messages = runtime.projectMemberId ? messagesIn(text) : [];
  if (!messages.length && text.length <= LONG_PROMPT) return verbatim(text);
  const title = ["Prompt", "Message"][messages.length] ?? `${messages.length} messages`;
  const preview = oneLine(messages.join("\n") || text);
  return fold(id, { symbol: "message", title, preview }, () => bounded(text, verbatim(text)));
}

/** The messages that the host has put into a prompt for the member to act on. @param {string} prompt */
function messagesIn(prompt) {
  const start = prompt.indexOf(MESSAGES_FOLLOW);
  const entries = start < 0 ? [] : prompt.slice(start).split("\n\n");
  return entries
    .filter((entry) => /^Message .*, for you /.test(entry))
    .map((entry) => entry.slice(entry.indexOf("\n") + 1).replace(/^> /gm, ""));
}

/** @param {string} id @param {NonNullable<Event["checklist"]>} items */
function checklistView(id, items) {
  const done = items.filter((item) => item.status === "completed").length;
  const end = h("small", null, `${done} of ${items.length} done`);
  const step = (/** @type {(typeof items)[number]} */ { status, text }) =>
    h("span", { class: status }, `${MARKS[status]} ${text}\n`);
  const body = () => h("p.verbatim.checklist", null, items.map(step));
  return fold(id, { symbol: "plan", title: "Checklist", end, open: true }, body);
}

/** @param {string} id @param {NonNullable<Event["question"]>} question */
function questionView(id, { text, options = [] }) {
  const body = () => [
    prose(id, text),
    options.length > 0 && verbatim(options.map((one) => `○ ${one.label}`).join("\n")),
  ];
  const line = { title: "Question", preview: oneLine(text), open: true };
  return fold(id, { symbol: "message", ...line }, body);
}

/** @param {Event} event @param {Runtime} [runtime] Given for its latest turn, which can still be mended. */
function turnEnd({ reason, usage, model, diagnostic, at }, runtime) {
  const told = [ENDS[reason ?? "completed"], usage && [count(usage.total, "token"), cost(usage)]];
  return [
    diagnostic && failureView(diagnostic, runtime),
    h("p.rule", null, [...told.flat(), model].filter(Boolean).join(" · "), time(at)),
  ];
}

/** @param {Runtime} runtime @param {Event} event */
function rawView(runtime, { id, provenance }) {
  const source = provenance.contractEvents.map((one) => one.cursor ?? one.providerIdentity ?? "");
  const found = read(
    "/v1/mesh/sessions/{runtime_id}/events/sources",
    { ...about(runtime), source },
    "once",
  );
  return loaded(found, ({ records }) =>
    records.length
      ? records.map(({ data, cursor, providerIdentity }, index) =>
          h(
            "div.raw",
            null,
            h("small", null, cursor ?? providerIdentity),
            bounded(data, formatted(`${id} ${index}`, "record", data)),
          ),
        )
      : h(
          "p.line.muted",
          null,
          "No frame is behind this. Either meshkit itself made the event, or the record is no longer kept.",
        ),
  );
}
