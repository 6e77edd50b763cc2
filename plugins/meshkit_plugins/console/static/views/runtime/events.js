// A timeline's events as rows. A result joins its call, and a subagent's events nest under theirs.

import { about } from "../../host/http.js";
import { read } from "../../host/queries.js";
import { button } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { formatted } from "../../ui/formatted.js";
import { icon } from "../../ui/icons.js";
import { badge, loaded, notice } from "../../ui/parts.js";
import { local } from "../../ui/state.js";
import { cost, count, duration, failureText, label, time } from "../../ui/words.js";
import { callView } from "./call.js";

/** @typedef {Wire["Event"]} Event */
/** @typedef {{event: Event, result?: Event, nested: Entry[], over: boolean}} Entry */

const LONG_PROMPT = 600;
const LONGEST_OUTPUT = 100_000;
/** @type {Partial<Record<string, import("../../ui/icons.js").IconName>>} */
const SYMBOLS = {
  read: "file",
  search: "eye",
  edit: "edit",
  delete: "trash",
  move: "folder",
  execute: "terminal",
  think: "spark",
  switch_mode: "plan",
  subagent: "agent",
  question: "message",
};
const MARKS = { pending: "☐", in_progress: "◐", completed: "☑" };

/** @param {Wire["MeshSession"]} runtime @param {string} name @param {Event[]} events */
export function eventsView(runtime, name, events) {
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
        raw
          ? [event, result].map((one) => one && rawView(runtime, one))
          : content(entry, entry.nested.map(row)),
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
function nest(events) {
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

/** @param {Entry} entry @param {View[]} nested @returns {View} */
function content(entry, nested) {
  const { id, kind, streaming, diagnostic, checklist, question } = entry.event;
  const text = entry.event.text ?? "";
  const plain = () => h("p.verbatim", null, text);
  switch (kind) {
    case "assistant-message":
      return h("div", { class: streaming && "streaming" }, formatted(id, "markdown", text));
    case "user-message":
      return h(
        "div.prompt",
        null,
        text.length > LONG_PROMPT || gist(text) !== text
          ? fold(id, "message", "Prompt", gist(text), plain)
          : plain(),
      );
    case "reasoning":
      return fold(
        id,
        "spark",
        streaming ? "Thinking" : "Thought",
        text,
        () => formatted(id, "markdown", text),
        { open: streaming },
      );
    case "tool-call":
    case "tool-result":
      return tool(entry, nested);
    case "turn-end":
      return turnEnd(entry.event);
    case "context-compaction":
      return fold(id, "archive", "Context compacted", text, plain);
    case "system":
      if (checklist) return checklistView(id, checklist);
      if (question) return questionView(id, question);
      return fold(id, diagnostic ? "alert" : "info", "Notice", text, plain);
    default:
      return h(
        "p.line.muted",
        null,
        icon("alert"),
        diagnostic?.message ?? "A record of a kind that the adapter doesn't know",
      );
  }
}

/** @param {string} id @param {NonNullable<Event["checklist"]>} items */
function checklistView(id, items) {
  const done = items.filter((item) => item.status === "completed").length;
  const lines = items.map(({ status, text }) => `${MARKS[status]} ${text}`);
  const body = () => h("p.verbatim", null, lines.join("\n"));
  return fold(id, "plan", "Checklist", `${done} of ${items.length} done`, body, { open: true });
}

/** @param {string} id @param {NonNullable<Event["question"]>} question */
function questionView(id, { text, options = [] }) {
  const body = () => h("p.verbatim", null, [text, ...options.map((one) => one.label)].join("\n- "));
  return fold(id, "message", "Question", text, body, { open: true });
}

/** A member's prompt ends with the message that it is to act on, as a quotation. @param {string} prompt */
function gist(prompt) {
  const lines = prompt
    .slice(prompt.lastIndexOf("\n\n") + 1)
    .split("\n")
    .slice(1);
  const quoted = lines.filter((line) => line.startsWith("> ")).map((line) => line.slice(2));
  return quoted.join(" ") || prompt;
}

/**
 * One line that opens into more.
 * @param {string} id
 * @param {import("../../ui/icons.js").IconName} symbol
 * @param {string} title
 * @param {string} preview
 * @param {() => View} body
 * @param {{open?: boolean, end?: View}} [options] `open` holds until the reader chooses.
 */
function fold(id, symbol, title, preview, body, { open = false, end } = {}) {
  const [chosen, choose] = local(`fold ${id}`, /** @type {boolean | undefined} */ (undefined));
  const shown = chosen ?? open;
  return h(
    "div.fold",
    null,
    h(
      "button.line",
      { type: "button", "aria-expanded": shown, onclick: () => choose(!shown) },
      icon(symbol),
      h("strong", null, title),
      h("span.preview.clip.grow", null, !shown && preview.slice(0, 200)),
      end,
      icon("chevron"),
    ),
    shown && h("div.unfolded", null, body()),
  );
}

/** @param {Entry} entry @param {View[]} nested */
function tool(entry, nested) {
  const { id, tool: called } = entry.event;
  const result = resultOf(entry);
  const ran = result?.tool;
  // Events that an earlier release recorded have only the provider's own output.
  const output = result?.text ?? asText(ran?.output);
  const pictures = ran?.images?.length ?? 0;
  const fields = Object(called?.input);
  const firstText = Object.values(fields).find((value) => typeof value === "string");
  const preview = called?.command || called?.paths?.join(", ") || (firstText ?? called?.input);
  const body = () => [
    called && callView(id, called),
    nested.length > 0 && h("div.events.nested", null, nested),
    output && h("pre.output", { tabindex: 0 }, output.slice(0, LONGEST_OUTPUT)),
    output.length > LONGEST_OUTPUT && h("p.muted", null, "The rest is in the raw frames."),
    pictures > 0 && h("p.muted", null, `It returned ${count(pictures, "picture")}.`),
  ];
  const end = [!!ran?.durationMs && h("small", null, duration(ran.durationMs)), outcome(entry)];
  const open =
    nested.length > 0 ||
    (output.length < 400 && !!entry.result && JSON.stringify(fields).length < 1000);
  const name = called?.name ?? "Tool";
  const [, server, served] = /^mcp__(.+?)__(.+)$/.exec(name) ?? [];
  const symbol = SYMBOLS[called?.kind ?? "other"] ?? "plug";
  const title = server ? `${served} (${server})` : name;
  return h("div.tool", null, fold(id, symbol, title, asText(preview), body, { open, end }));
}

/** @param {Entry} entry */
const resultOf = ({ event, result }) => (event.kind === "tool-result" ? event : result);

/** @param {Entry} entry */
function outcome(entry) {
  const [{ event, over }, result] = [entry, resultOf(entry)];
  if (event.approval === "pending") return badge("Needs approval", "warn");
  if (event.approval && event.approval !== "allowed") return badge(label(event.approval));
  if (!result || result.streaming) return over ? badge("No result") : badge("Running", "accent");
  const { status, exitCode } = result.tool ?? {};
  if (exitCode) return badge(`Exit ${exitCode}`, "bad");
  return !status || status === "completed" ? badge("Done", "good") : badge(label(status), "bad");
}

/** @param {unknown} value */
const asText = (value) =>
  typeof value === "string" ? value : value == null ? "" : JSON.stringify(value, null, 2);

/** @param {Event} event */
function turnEnd({ reason, usage, model, diagnostic, at }) {
  const ended =
    reason === "completed"
      ? "Turn completed"
      : reason === "aborted"
        ? "Turn interrupted"
        : `Turn ended: ${reason}`;
  const told = [ended, usage && count(usage.total, "token"), usage && cost(usage), model];
  return [
    diagnostic && notice("warn", failureText(diagnostic)),
    h("p.rule", null, told.filter(Boolean).join(" · "), time(at)),
  ];
}

/** @param {Wire["MeshSession"]} runtime @param {Event} event */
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
            formatted(`${id} ${index}`, "record", data),
          ),
        )
      : h(
          "p.line.muted",
          null,
          "No frame is behind this. Either meshkit itself made the event, or the record is no longer kept.",
        ),
  );
}
