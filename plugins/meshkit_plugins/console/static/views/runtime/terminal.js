// A program on a terminal: its screen, the keys that go to it, and the size of its window.

import { about, address, call } from "../../host/http.js";
import { query, read } from "../../host/queries.js";
import { sessionById } from "../../host/records.js";
import { KEPT, Screen } from "../../host/screen.js";
import { followWhileSeen } from "../../host/streams.js";
import { button, obstacle, toast } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { pasted, sequenceOf } from "../../ui/keyboard.js";
import { loaded } from "../../ui/parts.js";
import { keep, pause, redraw } from "../../ui/state.js";
import { closedBecause } from "../session/closed.js";
import { takenBecause } from "./control.js";

/** @typedef {Wire["MeshSession"]} Runtime */

const RUNTIME = "/v1/mesh/sessions/{runtime_id}";
const LARGEST = { cols: 400, rows: 200 };
const SETTLING = 100;
const MOST_PAGES = 20;
/** Those that a phone's keyboard lacks. */
const KEYS = {
  Esc: "Escape",
  Tab: "Tab",
  "←": "ArrowLeft",
  "↑": "ArrowUp",
  "↓": "ArrowDown",
  "→": "ArrowRight",
};

/** Only a program on a terminal has a size. @param {Runtime} runtime */
export const onTerminal = (runtime) => runtime.controls.includes("resize");

/** @param {Runtime} runtime */
export function terminalView(runtime) {
  const { termination } = runtime.lifecycle;
  // Each process has a screen of its own.
  const key = `terminal ${runtime.id} ${termination?.at ?? runtime.pid}`;
  const terminal = keep(key, (signal) => new Terminal(runtime, signal));
  if (!termination) return terminal.live(runtime, key);
  const replay = async () => {
    terminal.screen.write(await lastOutput(runtime));
    return true;
  };
  return loaded(query(key, replay, "once"), () => terminal.ended(key));
}

/** @param {Runtime} runtime */
async function lastOutput(runtime) {
  let output = "";
  /** @type {string | null | undefined} */
  let before = "provider:";
  for (let pages = 0; before && pages < MOST_PAGES && output.length < KEPT; pages++) {
    /** @type {Wire["RawPage"]} */
    const page = await call("get", `${RUNTIME}/events/raw`, {
      ...about(runtime),
      before,
      limit: 100,
    });
    output = page.records.map(({ data }) => data).join("") + output;
    before = page.nextCursor;
  }
  return output;
}

class Terminal {
  screen;
  #params;
  /** Where its output goes on. @type {string | null | undefined} */
  #after;
  /** What this tab has room for. @type {Wire["TerminalSize"] | undefined} */
  #room;
  /** What this tab last asked for. It asks again only when that changes, so two tabs never fight. */
  #asked = "";
  #unsent = "";
  #sending = false;

  /** @param {Runtime} runtime @param {AbortSignal} signal */
  constructor(runtime, signal) {
    this.screen = new Screen(signal);
    this.#params = about(runtime);
  }

  /** @param {string} key */
  ended(key) {
    // Its last size isn't kept, and most programs draw for 80 columns at least.
    if (this.#room) this.screen.resize({ ...this.#room, cols: Math.max(this.#room.cols, 80) });
    return h("div.terminal-pane", { key }, this.#box(null));
  }

  /** @param {Runtime} runtime @param {string} key */
  live(runtime, key) {
    const sized = read(`${RUNTIME}/size`, this.#params);
    const connection = query(key, () => call("get", `${RUNTIME}/connection`, this.#params), "once");
    const unless = takenBecause(runtime) || closedBecause(sessionById(runtime.sessionId));
    const why = obstacle({ needs: "runtime.control", unless });
    if (sized.data) this.screen.resize(sized.data);
    if (connection.data) this.#follow(connection.data, key);
    // What it has printed so far is first drawn at the size that it was printed for.
    if (!why && runtime.pid && this.screen.shown) this.#claimSize(() => sized.reload());
    const typing = !why && runtime.controls.includes("keys");
    const press = (/** @type {string} */ name) => () =>
      this.#press(sequenceOf({ key: name }, this.screen.shown));
    return h(
      "div.terminal-pane",
      { key },
      this.#box(typing && this.#keyboard()),
      h(
        "div.row.keys",
        null,
        typing &&
          Object.entries(KEYS).map(([label, name]) =>
            button({ label, look: "small", run: press(name) }),
          ),
        h(
          "small.grow",
          { id: "terminal-hint", class: typing && "hint" },
          why ?? (typing && "Shift+Tab leaves the terminal."),
        ),
        sized.data && h("small", null, `${sized.data.cols} × ${sized.data.rows}`),
      ),
    );
  }

  /** @param {Wire["Connected"] | Wire["Disconnected"]} connection @param {string} key */
  #follow(connection, key) {
    this.#after ??= connection.state === "connected" ? connection.eventsBefore : undefined;
    followWhileSeen(key, {
      url: () => address(`${RUNTIME}/stream/raw`, { ...this.#params, after: this.#after }),
      receive: (/** @type {Wire["RawFrame"]} */ { cursor, data }) => {
        this.#after = cursor;
        this.screen.write(data);
      },
      lost: (error) => error?.passing ?? true,
    });
  }

  /** @param {View} keyboard */
  #box(keyboard) {
    const { scrollback, shown } = this.screen;
    /** @param {HTMLElement} box */
    const mount = (box) => {
      const watcher = new ResizeObserver(() => this.#measure(box));
      watcher.observe(box);
      return () => watcher.disconnect();
    };
    // While text is selected the focus stays out, and Ctrl+C copies.
    const onclick = (/** @type {{currentTarget: HTMLElement}} */ { currentTarget }) =>
      getSelection()?.isCollapsed && currentTarget.querySelector("textarea")?.focus();
    return h(
      "div.terminal",
      { role: "region", "aria-label": "Terminal", onclick },
      h("span.cell", { "aria-hidden": true }, "0".repeat(100)),
      h(
        "div.glass",
        { tabindex: 0, mount },
        h(
          "div.screen",
          null,
          h("pre", { formatted: scrollback }),
          h("pre", { formatted: shown?.rows.map((row) => `${row}\n`).join("") ?? "" }),
        ),
      ),
      keyboard,
    );
  }

  #keyboard() {
    /** @param {{target: HTMLTextAreaElement, isComposing?: boolean}} event */
    const flush = ({ target, isComposing }) => {
      if (isComposing) return;
      this.#press(target.value.replaceAll("\n", "\r"));
      target.value = "";
    };
    return h("textarea", {
      "aria-label": "Keys for the terminal",
      "aria-describedby": "terminal-hint",
      autocapitalize: "off",
      autocomplete: "off",
      spellcheck: "false",
      mount: (/** @type {HTMLElement} */ element) =>
        element.addEventListener("compositionend", /** @type {never} */ (flush)),
      oninput: flush,
      onfocus: () => {
        this.#asked = ""; // The tab in use has the say.
        redraw();
      },
      onkeydown: (/** @type {KeyboardEvent} */ event) => {
        const keys = sequenceOf(event, this.screen.shown);
        if (keys === undefined) return;
        event.preventDefault();
        event.stopPropagation();
        this.#press(keys);
      },
      onpaste: (/** @type {ClipboardEvent} */ event) => {
        event.preventDefault();
        this.#press(pasted(event.clipboardData?.getData("text") ?? "", this.screen.shown));
      },
    });
  }

  /** One request at a time, so that keys arrive in order. None is ever sent twice. */
  async #press(more = "") {
    document.querySelector(".glass")?.scrollTo({ top: 0 });
    this.#unsent += more;
    if (this.#sending) return;
    this.#sending = true;
    while (this.#unsent) {
      const keys = this.#unsent.toWellFormed();
      this.#unsent = "";
      await call("post", `${RUNTIME}/keys`, this.#params, { keys }).catch((error) => {
        this.#unsent = ""; // Without what was lost, the rest could be another command.
        toast(error.message, { tone: "bad" });
      });
    }
    this.#sending = false;
  }

  /** @param {HTMLElement} box */
  #measure(box) {
    const cell = box.parentElement?.querySelector(".cell")?.getBoundingClientRect();
    if (!cell?.width || !box.clientHeight) return;
    const fit = (/** @type {number} */ count, /** @type {number} */ most) =>
      Math.max(1, Math.min(Math.floor(count), most));
    this.#room = {
      cols: fit((100 * box.clientWidth) / cell.width, LARGEST.cols),
      rows: fit(box.offsetHeight / cell.height, LARGEST.rows),
    };
    redraw();
  }

  /** @param {() => unknown} done */
  async #claimSize(done) {
    const [room, wanted] = [this.#room, JSON.stringify(this.#room)];
    if (!room || wanted === this.#asked || document.hidden) return;
    this.#asked = wanted;
    await pause(SETTLING);
    if (wanted !== this.#asked) return;
    // If this fails, the screen still shows truly, at the size that it has.
    await call("post", `${RUNTIME}/resize`, this.#params, room).then(done, () => {});
  }
}
