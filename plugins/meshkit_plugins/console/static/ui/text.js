// Text that others wrote, shown as it is. Only an agent's prose is Markdown: see `formatted`.

import { h, spelledOut } from "./dom.js";

const UNSEEN = /(?![\n\t ])[\p{C}\p{Z}]/gu;
const LONGEST_LINE = 300;

/** With every character that can't be seen spelled out. @param {string} text */
export const visible = (text) => text.replace(UNSEEN, spelledOut);

/** For a row: one line, with a mark where the text breaks. @param {string} text */
export function oneLine(text) {
  const start = text.length > LONGEST_LINE ? `${text.slice(0, LONGEST_LINE)}…` : text;
  const lines = start.trimEnd().split("\n");
  return h(
    "bdi",
    null,
    lines.map((line, index) => [index > 0 && h("span.break", null, " ↵ "), line]),
  );
}

/** A command, a path or an id, with nothing hidden. @param {string | null | undefined} text */
export const literal = (text) => text && h("code.literal", null, visible(text));

/** The same, for a row. @param {string | null | undefined} text */
export const literalLine = (text) =>
  text && h("code.literal", null, oneLine(visible(text.slice(0, LONGEST_LINE + 1))));

/**
 * What a person typed or a program printed, with its lines and its signs.
 * @param {string | null | undefined} text
 * @param {string[]} [names] Those that can be mentioned.
 */
export function verbatim(text, names = []) {
  if (!text) return null;
  const escaped = names
    .toSorted((a, b) => b.length - a.length)
    .map((name) => name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const parts = names.length
    ? text.split(new RegExp(`(?<![\\w@])(@(?:${escaped.join("|")}))(?![\\w-])`, "i"))
    : [text];
  return h(
    "p.verbatim",
    null,
    parts.map((part, index) => (index % 2 ? h("span.mention", null, part) : part)),
  );
}
