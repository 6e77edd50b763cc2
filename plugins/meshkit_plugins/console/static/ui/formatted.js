// Markdown, highlighting and terminals. The plugin formats them; until it has, the text shows plain.

import { call } from "../host/http.js";
import { h } from "./dom.js";
import { keep, pause, redraw } from "./state.js";
import { visible } from "./text.js";

const BATCH = 100;
const LONGEST = 200_000;

/** @typedef {{source: Wire["ConsoleText"], html?: string, due: number}} Slot */
/** @type {Set<Slot>} */
const waiting = new Set();
let working = false;

/**
 * @param {string} key Names the text as it grows, so that its last form shows meanwhile.
 * @param {Wire["ConsoleText"]["format"]} format
 * @param {string} text
 * @param {string[]} [names] Those that can be mentioned.
 */
export function formatted(key, format, text, names = []) {
  // The others have no styles of their own, and `shell` is the class of the page's frame.
  const look = ["markdown", "terminal"].includes(format)
    ? `div.formatted.${format}`
    : "div.formatted";
  if (text.length > LONGEST) return h(`${look}.plain`, null, plain(format, text));
  /** @type {Slot} */
  const slot = keep(`formatted ${format} ${key}`, (signal) => {
    signal.onabort = () => waiting.delete(slot);
    return { source: { format, text: "" }, due: 0 };
  });
  if (slot.source.text !== text || `${slot.source.names ?? ""}` !== `${names}`) {
    slot.source = { format, text, names };
    waiting.add(slot);
    work();
  }
  return slot.html === undefined
    ? h(`${look}.plain`, null, plain(format, text))
    : h(look, { formatted: slot.html });
}

/** @param {Wire["ConsoleText"]["format"]} format @param {string} text */
function plain(format, text) {
  if (format === "terminal") return ""; // Until it is emulated, it is only a jumble of controls.
  if (format === "markdown" || format === "record") return text;
  return visible(text);
}

async function work() {
  if (working) return;
  working = true;
  for (await pause(0); waiting.size; await pause(20)) {
    const batch = [];
    let size = 0;
    // The newest are the ones in sight, so they go first.
    for (const slot of [...waiting].reverse().filter(({ due }) => due <= Date.now())) {
      size += slot.source.text.length;
      if (batch.push(slot) === BATCH || size > LONGEST) break;
    }
    if (batch.length) await send(batch);
  }
  working = false;
}

/** @param {Slot[]} batch */
async function send(batch) {
  const texts = batch.map((slot) => slot.source);
  for (const slot of batch) waiting.delete(slot);
  try {
    const wellFormed = texts.map((source) => ({ ...source, text: source.text.toWellFormed() }));
    const { html } = await call("post", "/v1/console/format", {}, { texts: wellFormed });
    for (const [index, slot] of batch.entries()) {
      slot.html = html[index];
      // A text that keeps growing is sent less often as it does.
      slot.due = Date.now() + 80 + texts[index].text.length / 100;
    }
  } catch {
    // Plain text is whole, where the last HTML may be stale. The next draw asks again.
    for (const slot of batch) {
      slot.html = undefined;
      slot.source = { ...slot.source, text: "" };
      slot.due = Date.now() + 2000;
    }
  }
  redraw();
}
