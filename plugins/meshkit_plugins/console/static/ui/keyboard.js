// A browser's keys and pastes, as the Linux console would send them to a program.

const ESCAPE = "\x1b";
const ARROWS = new Map(
  Object.entries({ ArrowUp: "A", ArrowDown: "B", ArrowRight: "C", ArrowLeft: "D" }),
);
const FUNCTIONS = ["[A", "[B", "[C", "[D", "[E", "17~", "18~", "19~", "20~", "21~", "23~", "24~"];
const EDITING = ["Home", "Insert", "Delete", "End", "PageUp", "PageDown"];
const NAMED = new Map([
  ...Object.entries({ Enter: "\r", Backspace: "\x7f", Tab: "\t", Escape: ESCAPE }),
  ...EDITING.map((key, at) => /** @type {const} */ ([key, `${ESCAPE}[${at + 1}~`])),
  ...FUNCTIONS.map((code, at) => /** @type {const} */ ([`F${at + 1}`, `${ESCAPE}[${code}`])),
]);

/** @typedef {Pick<Wire["ConsoleScreen"], "applicationKeys" | "takesPaste">} Modes */

/**
 * What a key sends. Nothing if it is plain text, which comes as input, or is the browser's own:
 * Shift+Tab leaves the terminal, and Ctrl+V pastes.
 * @param {Partial<KeyboardEvent> & {key: string}} event
 * @param {Modes} [modes]
 */
export function sequenceOf({ key, ctrlKey, altKey, shiftKey, metaKey, isComposing }, modes) {
  if (metaKey || isComposing || (ctrlKey && altKey)) return; // Both together are AltGr.
  if (shiftKey && (key === "Tab" || key === "Insert")) return;
  if (ARROWS.has(key)) return `${ESCAPE}${modes?.applicationKeys ? "O" : "["}${ARROWS.get(key)}`;
  if (NAMED.has(key)) return `${altKey ? ESCAPE : ""}${NAMED.get(key)}`;
  if (altKey && /^[a-z\d.]$/i.test(key)) return ESCAPE + key;
  const browsers = key.toLowerCase() === "v" || (shiftKey && /[a-z]/i.test(key));
  if (ctrlKey && /^[ @-_a-z]$/.test(key) && !browsers)
    return String.fromCharCode(key.charCodeAt(0) & 0x1f);
}

/** Without controls, so that no pasted text acts as a key or ends the paste. @param {string} text @param {Modes} [modes] */
export function pasted(text, modes) {
  const keys = text.replace(/\r?\n/g, "\r").replace(/(?![\r\t])\p{Cc}/gu, "");
  return modes?.takesPaste ? `${ESCAPE}[200~${keys}${ESCAPE}[201~` : keys;
}
