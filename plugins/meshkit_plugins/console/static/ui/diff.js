// A unified diff, with line numbers. The browser lays out only the stretches that are in sight.

import { button } from "./controls.js";
import { h } from "./dom.js";
import { keep, local } from "./state.js";
import { visible } from "./text.js";

/** @typedef {{kind: string, text: string, before?: number, after?: number}} Line */

const STRETCH = 100;
const FIRST_SHOWN = 10_000;
const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;
/** @type {Record<string, string>} */
const KINDS = { "+": "added", "-": "removed", "\\": "hunk" };

/** @param {string} key @param {string} diff */
export function diffView(key, diff) {
  const held = parsed(key, diff);
  const [limit, setLimit] = local(`diff ${key}`, FIRST_SHOWN);
  const shown = Math.min(held.lines.length, limit);
  // Each is described once, so that a later draw passes over it.
  for (let at = held.stretches.length * STRETCH; at < shown; at += STRETCH)
    held.stretches.push(stretch(held.lines.slice(at, at + STRETCH)));
  const left = held.lines.length - shown;
  return [
    h("div.diff", null, held.stretches),
    left > 0 &&
      button({
        label: `Show more (${left.toLocaleString("en")} lines are left)`,
        look: "small",
        run: () => setLimit(limit + FIRST_SHOWN),
      }),
  ];
}

/** How many lines a diff adds and removes. @param {string} key @param {string} diff */
export function diffSize(key, diff) {
  const { added, removed } = parsed(key, diff);
  return tally(added, removed);
}

/** @param {number} added @param {number} removed */
export const tally = (added, removed) =>
  h(
    "span.tally",
    null,
    added > 0 && h("span.good", null, `+${added.toLocaleString("en")}`),
    removed > 0 && h("span.bad", null, `−${removed.toLocaleString("en")}`),
  );

/** @param {string} key @param {string} diff */
function parsed(key, diff) {
  const cell = keep(`diff ${key}`, () => ({ held: parse(diff) }));
  if (cell.held.diff !== diff) cell.held = parse(diff);
  return cell.held;
}

/** From the first hunk on, since a heading names the file. @param {string} diff */
function parse(diff) {
  const texts = diff.replace(/\n$/, "").split("\n");
  const first = texts.findIndex((text) => text.startsWith("@@"));
  let [before, after] = [Number.NaN, Number.NaN];
  /** @type {Line[]} */
  const lines = texts.slice(Math.max(first, 0)).map((text) => {
    if (text.startsWith("@@")) {
      const [, from, to] = HUNK.exec(text) ?? [];
      [before, after] = [+from, +to];
      return { kind: "hunk", text };
    }
    const kind = KINDS[text[0]] ?? "";
    return {
      kind,
      text,
      before: kind === "" || kind === "removed" ? before++ : undefined,
      after: kind === "" || kind === "added" ? after++ : undefined,
    };
  });
  const number = (/** @type {string} */ kind) => lines.filter((line) => line.kind === kind).length;
  const stretches = /** @type {Tag[]} */ ([]);
  return { diff, lines, stretches, added: number("added"), removed: number("removed") };
}

/** @param {Line[]} lines */
const stretch = (lines) =>
  h(
    "div.stretch",
    { "--lines": lines.length },
    lines.map(({ kind, text, before, after }) =>
      h(
        "div.line",
        { class: kind, "data-before": before || undefined, "data-after": after || undefined },
        visible(text.replace(/\r$/, "␍")),
      ),
    ),
  );
