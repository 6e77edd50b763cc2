// One line that opens into more, and a box for what would make a row too tall.

import { h } from "./dom.js";
import { icon } from "./icons.js";
import { local } from "./state.js";

const TALL = { lines: 40, characters: 4000 };
/** An answer or a message is there to be read, so it gets more room. */
export const PROSE = { lines: 500, characters: 20_000 };

/**
 * @param {string} key
 * @param {object} line
 * @param {import("./icons.js").IconName} line.symbol
 * @param {View} line.title
 * @param {View} [line.preview] Shown while it is closed.
 * @param {View} [line.end]
 * @param {boolean} [line.open] Holds until the reader chooses.
 * @param {() => View} body
 */
export function fold(key, { symbol, title, preview, end, open = false }, body) {
  const [chosen, choose] = local(`fold ${key}`, /** @type {boolean | undefined} */ (undefined));
  const shown = chosen ?? open;
  return h(
    "div.fold",
    null,
    h(
      "button.line",
      { type: "button", "aria-expanded": shown, onclick: () => choose(!shown) },
      icon(symbol),
      h("strong", null, title),
      h("span.preview.clip.grow", null, !shown && preview),
      end,
      icon("chevron"),
    ),
    shown && h("div.opened", null, body()),
  );
}

/**
 * The view of a text. A long one scrolls, under a line that says how much there is to read.
 * @param {string} text
 * @param {View} view
 * @param {typeof TALL} [most] What shows with no box.
 */
export function bounded(text, view, most = TALL) {
  const lines = text.slice(0, most.characters).split("\n").length;
  if (lines <= most.lines && text.length <= most.characters) return view;
  return [
    h("small", null, `${text.length.toLocaleString("en")} characters. Scroll to read them all.`),
    h("div.bounded", { tabindex: 0 }, view),
  ];
}
