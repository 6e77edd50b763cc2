// The whole page is one function of its state, and `redraw` calls that again. Whatever a view needs
// over time, such as a stream, it asks `keep` for on every draw.

import { draw } from "./dom.js";
import { keepFocus } from "./focus.js";

/** @type {Map<string, {value: unknown, life: AbortController, used: boolean}>} */
const kept = new Map();
/** @type {() => View} */
let page = () => null;
let scheduled = false;

/** @param {() => View} view */
export function show(view) {
  page = view;
  redraw();
}

export function redraw() {
  if (scheduled) return;
  scheduled = true;
  // A hidden tab gets no animation frames, yet its title counts what waits in the inbox.
  const timer = setTimeout(drawNow, 500);
  const frame = requestAnimationFrame(drawNow);

  function drawNow() {
    clearTimeout(timer);
    cancelAnimationFrame(frame);
    scheduled = false;
    draw(document.body, page());
    keepFocus();
    for (const [key, entry] of kept) {
      if (!entry.used) {
        entry.life.abort();
        kept.delete(key);
      }
      entry.used = false;
    }
  }
}

/**
 * The value that was made for this key. The first draw that doesn't ask for it aborts its signal.
 * @template T
 * @param {string} key
 * @param {(signal: AbortSignal) => T} create
 * @returns {T}
 */
export function keep(key, create) {
  let entry = kept.get(key);
  if (!entry) {
    const life = new AbortController();
    entry = { value: create(life.signal), life, used: true };
    kept.set(key, entry);
  }
  entry.used = true;
  return /** @type {T} */ (entry.value);
}

/**
 * A value that lasts while its view is shown, and the function that changes it.
 * @template T
 * @param {string} key
 * @param {T} initial
 * @returns {[T, (value: T) => void]}
 */
export function local(key, initial) {
  const cell = keep(`local ${key}`, () => ({ value: initial }));
  /** @param {T} value */
  const set = (value) => {
    cell.value = value;
    redraw();
  };
  return [cell.value, set];
}

/** @param {number} milliseconds */
export const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

/** Calls `work` at intervals, while its view is shown. @param {string} key @param {number} milliseconds @param {() => unknown} work */
export const every = (key, milliseconds, work) =>
  keep(`every ${key}`, (signal) => {
    const timer = setInterval(work, milliseconds);
    signal.onabort = () => clearInterval(timer);
  });
