// A tool call, from the fields that mean the same for every provider.

import { withTitles } from "../../host/titles.js";
import { diffSize, diffView } from "../../ui/diff.js";
import { h } from "../../ui/dom.js";
import { bounded, fold } from "../../ui/fold.js";
import { formatted } from "../../ui/formatted.js";
import { badge, notice } from "../../ui/parts.js";
import { keep } from "../../ui/state.js";
import { literal, literalLine } from "../../ui/text.js";
import { duration, label, within } from "../../ui/words.js";

/** @typedef {Wire["Event"]} Event */
/** @typedef {Wire["ApprovalDetail"]["tool"]} Tool */
/**
 * @typedef {object} Call
 * @property {Event} event The call, or a result whose call isn't held.
 * @property {Event} [result]
 * @property {boolean} [over] Whether its turn has ended.
 */
/**
 * @typedef {object} Setting
 * @property {string} [folder] Paths within it show relative to it.
 * @property {View[]} [nested] The rows of its subagent.
 * @property {string} [refusal] Why a rule refused it, if one did.
 * @property {boolean} [folded] Closed, however little it holds.
 */

const LONGEST_OUTPUT = 100_000;
const PICTURES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
/** @type {Partial<Record<string, [string, import("../../ui/icons.js").IconName]>>} */
const KINDS = {
  read: ["Read", "file"],
  search: ["Search", "eye"],
  edit: ["Edit", "edit"],
  delete: ["Delete", "trash"],
  move: ["Move", "folder"],
  execute: ["Run", "terminal"],
  fetch: ["Fetch", "down"],
  think: ["Think", "spark"],
  switch_mode: ["Change mode", "plan"],
  subagent: ["Subagent", "agent"],
  question: ["Ask", "message"],
};

/** One line with its outcome, which opens into all that is known. @param {Call} call @param {Setting} [setting] */
export function toolView(call, { folder, nested = [], refusal, folded } = {}) {
  const { id, tool = { name: "Tool" } } = /** @type {Event & {tool?: Tool}} */ (call.event);
  const result = resultOf(call);
  const [ran, changes] = [result?.tool, tool.changes ?? []];
  // Events that an earlier release recorded have only the provider's own output.
  const output = result?.text ?? asText(ran?.output);
  const [, server, served] = /^mcp__(.+?)__(.+)$/.exec(tool.name) ?? [];
  const name = server ? `${served} (${server})` : tool.name;
  const [title, symbol] = KINDS[tool.kind ?? "other"] ?? [name, "plug"];
  const brief = output.length < 400 && asText(tool.input).length < 1000;
  const open = !folded && (nested.length > 0 || !!result?.streaming || (!!call.result && brief));
  const end = [
    changes.length === 1 && diffSize(`${id} 0`, changes[0].diff ?? ""),
    !!ran?.durationMs && h("small", null, duration(ran.durationMs)),
    refusal ? badge("Refused", "bad") : outcome(call),
  ];
  const body = () => [
    callView(id, tool, folder),
    nested.length > 0 && h("div.events.nested", null, nested),
    refusal ? notice("warn", refusal) : outputView(output, tool.kind === "execute"),
    ran?.images?.map((image, index) => pictureView(`${id} ${index}`, image)),
    title.toLowerCase() !== name.toLowerCase() && h("small", null, "Its tool: ", name),
  ];
  const subject = subjectOf(tool, folder);
  // The host's own tools name tasks and members by their ids.
  const preview = literalLine(server === "monad" ? withTitles(subject) : subject);
  return h("div.tool", null, fold(id, { symbol, title, preview, end, open }, body));
}

/**
 * Its command or its changes, and every argument besides: a person approves what this shows.
 * @param {string} key
 * @param {Tool} tool
 * @param {string} [folder]
 * @returns {View}
 */
export function callView(key, { command, changes = [], input }, folder) {
  const rest = without(input, command);
  const shown =
    rest != null && bounded(asText(rest), formatted(key, "tool-input", JSON.stringify(rest)));
  return [
    command && bounded(command, formatted(key, "shell", command)),
    changes.map(({ kind, path, to, diff }, index) => [
      h(
        "p.row.change",
        null,
        h("span.muted", null, label(kind)),
        literal(within(folder, path)),
        to && [h("span.muted", null, "to"), literal(within(folder, to))],
      ),
      diff && bounded(diff, diffView(`${key} ${index}`, diff)),
    ]),
    shown && changes.some((change) => change.diff)
      ? h("details", null, h("summary", null, "Arguments"), shown)
      : shown,
  ];
}

/** What a program printed. @param {string} output @param {boolean} fromEnd Whether its end matters most. */
export function outputView(output, fromEnd) {
  if (!output) return null;
  const part = fromEnd ? output.slice(-LONGEST_OUTPUT) : output.slice(0, LONGEST_OUTPUT);
  const uncoloured = part.replace(/\p{Cc}\[[\d;]*m/gu, "");
  return [
    h("pre.output", { tabindex: 0, class: fromEnd && "from-end" }, h("span", null, uncoloured)),
    part.length < output.length &&
      h("small", null, `This is its ${fromEnd ? "end" : "start"}. The raw frames have the rest.`),
  ];
}

/** Whatever it claims to be, it shows only as pixels. @param {string} key @param {{mediaType: string, data: string}} image */
function pictureView(key, { mediaType, data }) {
  if (!PICTURES.includes(mediaType))
    return h("p.muted", null, `It returned a picture of the type ${mediaType}.`);
  const src = keep(`picture ${key}`, (signal) => {
    const bytes = Uint8Array.from(atob(data), (character) => character.charCodeAt(0));
    const made = URL.createObjectURL(new Blob([bytes], { type: mediaType }));
    signal.onabort = () => URL.revokeObjectURL(made);
    return made;
  });
  return h("img.returned", { src, alt: "A picture that the tool returned" });
}

/** @param {Call} call */
const resultOf = ({ event, result }) => (event.kind === "tool-result" ? event : result);

/** @param {Call} call */
function outcome(call) {
  const [{ event, over }, result] = [call, resultOf(call)];
  if (event.approval === "pending") return badge("Needs approval", "warn");
  if (event.approval && event.approval !== "allowed") return badge(label(event.approval));
  if (!result || result.streaming) return over ? badge("No result") : badge("Running", "accent");
  const { status, exitCode } = result.tool ?? {};
  if (exitCode) return badge(`Exit ${exitCode}`, "bad");
  return !status || status === "completed" ? badge("Done", "good") : badge(label(status), "bad");
}

/** What it acts on. A search's paths say less than its pattern does. @param {Tool} tool @param {string} [folder] */
function subjectOf({ kind, command, paths = [], input }, folder) {
  const firstText = Object.values(Object(input)).find((value) => typeof value === "string");
  const argument = typeof input === "string" ? input : (firstText ?? asText(input));
  const named = paths.map((path) => within(folder, path)).join(", ");
  return command || (kind === "search" ? argument : named || argument);
}

/** @param {unknown} value */
const asText = (value) =>
  typeof value === "string" ? value : value == null ? "" : JSON.stringify(value, null, 2);

/** The arguments that don't merely repeat the command. @param {unknown} input @param {unknown} command */
function without(input, command) {
  if (!command || input === null || typeof input !== "object" || Array.isArray(input))
    return input === command ? undefined : input;
  const others = Object.entries(input).filter(([, value]) => value !== command);
  return others.length ? Object.fromEntries(others) : undefined;
}
