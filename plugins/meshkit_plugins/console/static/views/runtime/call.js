// What a tool call does, from the fields that mean the same for every provider.

import { h } from "../../ui/dom.js";
import { formatted } from "../../ui/formatted.js";
import { label } from "../../ui/words.js";

/**
 * Its command or its changes, and every argument besides: a person approves what this shows.
 * @param {string} key
 * @param {Wire["ApprovalDetail"]["tool"]} tool
 * @returns {View}
 */
export function callView(key, { command, changes = [], input }) {
  const rest = without(input, command);
  const shown = rest != null && formatted(key, "tool-input", JSON.stringify(rest));
  return [
    command && formatted(key, "shell", command),
    changes.map(({ kind, path, to, diff }, index) => [
      formatted(`${key} ${index}`, "tool-input", JSON.stringify({ [label(kind)]: path, to })),
      diff && formatted(`${key} ${index}`, "diff", diff),
    ]),
    shown && changes.some((change) => change.diff)
      ? h("details", null, h("summary", null, "Arguments"), shown)
      : shown,
  ];
}

/** The arguments that don't merely repeat the command. @param {unknown} input @param {unknown} command */
function without(input, command) {
  if (!command || input === null || typeof input !== "object" || Array.isArray(input))
    return input === command ? undefined : input;
  const others = Object.entries(input).filter(([, value]) => value !== command);
  return others.length ? Object.fromEntries(others) : undefined;
}
