// A terminal's screen. The plugin's emulator holds it, and is sent only the output that is new.

import { pause, redraw } from "../ui/state.js";
import { call, idempotencyKey } from "./http.js";

/** This much of the output is kept, in case the emulator forgets the screen. */
export const KEPT = 50_000;
const PIECE = 10_000;
const SCROLLBACK = 1000;
const RETRY = 1000;

export class Screen {
  /** What has scrolled off the top, as HTML. */
  scrollback = "";
  /** @type {Wire["ConsoleScreen"] | undefined} */
  shown;
  #size = { cols: 0, rows: 0 };
  #resized = false;
  #id = idempotencyKey();
  #step = 0;
  #kept = "";
  #unsent = "";
  /** @type {string[]} */
  #scrolled = [];
  #working = false;
  #signal;

  /** @param {AbortSignal} signal */
  constructor(signal) {
    this.#signal = signal;
  }

  /** @param {string} output */
  write(output) {
    this.#kept = (this.#kept + output).slice(-KEPT);
    this.#unsent += output;
    if (this.#unsent.length > KEPT) this.#startOver(); // Nobody could read a flood anyway.
    this.#work();
  }

  /** @param {Wire["TerminalSize"]} size */
  resize({ cols, rows }) {
    if (cols === this.#size.cols && rows === this.#size.rows) return;
    [this.#size, this.#resized] = [{ cols, rows }, true];
    this.#work();
  }

  #startOver() {
    [this.#id, this.#step, this.#unsent] = [idempotencyKey(), 0, this.#kept];
  }

  async #work() {
    if (this.#working || !this.#size.cols) return;
    this.#working = true;
    while (!this.#signal.aborted && (this.#unsent || this.#resized || !this.#step))
      await this.#send();
    this.#working = false;
  }

  async #send() {
    const [id, step] = [this.#id, this.#step];
    // The first takes all that is kept, so that the screen never shows its past.
    const end = step ? PIECE + +((this.#unsent.codePointAt(PIECE - 1) ?? 0) > 0xffff) : undefined;
    const output = this.#unsent.slice(0, end);
    [this.#unsent, this.#resized] = [this.#unsent.slice(output.length), false];
    try {
      const piece = { id, step, output: output.toWellFormed(), ...this.#size };
      this.shown = await call("post", "/v1/console/screen", {}, piece);
      this.#scrolled = [...(step ? this.#scrolled : []), ...this.shown.scrolled].slice(-SCROLLBACK);
      this.scrollback = this.#scrolled.map((row) => `${row}\n`).join("");
      if (id === this.#id) this.#step++;
      redraw();
    } catch {
      // The emulator has forgotten this screen, or the host is away.
      if (!step) await pause(RETRY);
      this.#startOver();
    }
  }
}
