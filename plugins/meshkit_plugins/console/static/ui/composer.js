// The box that a person writes in, with mentions and files. Enter sends, and Shift+Enter doesn't.

import { attempt, button, obstacle } from "./controls.js";
import { h } from "./dom.js";
import { draftOf } from "./drafts.js";
import { icon } from "./icons.js";
import { avatar } from "./parts.js";
import { keep, redraw } from "./state.js";

/**
 * @typedef {object} Options
 * @property {string} id Names its draft.
 * @property {string} label
 * @property {string} placeholder
 * @property {Permission} needs
 * @property {string | false} [unless]
 * @property {(text: string, key: string, files: File[]) => Promise<unknown>} send
 * @property {string[]} [names] Those that can be mentioned.
 * @property {boolean} [takesFiles]
 * @property {boolean} [takesEmpty] Whether an empty line is worth sending.
 * @property {View} [above]
 * @property {View} [tools]
 * @property {string} [verb]
 */

/** @param {Options} options */
export const composer = (options) =>
  keep(`composer ${options.id}`, () => new Composer(options.id)).view(options);

class Composer {
  /** @type {HTMLTextAreaElement} */
  #box = document.createElement("textarea");
  /** What follows the `@` before the caret. @type {string | undefined} */
  #mention;
  #choice = 0;
  #draft;

  /** @param {string} id */
  constructor(id) {
    this.#draft = draftOf(id);
  }

  /** @param {Options} options */
  view(options) {
    const why = obstacle(options);
    if (this.#box.value !== this.#draft.text) this.#box.value = this.#draft.text;
    const start = this.#mention?.toLowerCase();
    const matches = (options.names ?? []).filter(
      (name) => start !== undefined && name.toLowerCase().startsWith(start),
    );
    const box = h("textarea", {
      rows: 1,
      disabled: !!why,
      placeholder: why ?? options.placeholder,
      "aria-label": options.label,
      "aria-activedescendant": matches.length ? `mention-${this.#choice}` : undefined,
      mount: (/** @type {HTMLTextAreaElement} */ element) => {
        this.#box = element;
        element.value = this.#draft.text;
      },
      oninput: () => this.#edited(),
      onkeydown: (/** @type {KeyboardEvent} */ event) => this.#pressed(event, matches, options),
      onpaste: (/** @type {ClipboardEvent} */ event) =>
        options.takesFiles && this.#attach(event.clipboardData?.files),
    });
    const attach = () => {
      const picker = Object.assign(document.createElement("input"), {
        type: "file",
        multiple: true,
      });
      picker.onchange = () => this.#attach(picker.files);
      picker.click();
    };
    return h(
      "div.composer",
      { key: options.id, class: why && "disabled" },
      matches.length > 0 && this.#suggestions(matches),
      options.above,
      this.#draft.files.length > 0 &&
        h(
          "div.row",
          null,
          this.#draft.files.map((file) => this.#chip(file)),
        ),
      box,
      h(
        "div.composer-tools",
        null,
        options.takesFiles &&
          button({
            label: "Attach files",
            icon: "attach",
            look: "quiet small icon-only",
            unless: why,
            run: attach,
          }),
        options.tools,
        button({
          label: options.verb ?? "Send",
          icon: "up",
          look: "primary small send",
          unless: why,
          run: () => this.#send(options),
        }),
      ),
    );
  }

  /** @param {string[]} names */
  #suggestions(names) {
    const option = (/** @type {string} */ name, /** @type {number} */ index) => {
      const state = {
        id: `mention-${index}`,
        role: "option",
        "aria-selected": index === this.#choice,
      };
      return h("li", { ...state, onclick: () => this.#complete(name) }, avatar(name), name);
    };
    return h("ul.suggestions", { role: "listbox", "aria-label": "Members" }, names.map(option));
  }

  /** @param {File} file */
  #chip(file) {
    const run = () =>
      this.#draft.change({ files: this.#draft.files.filter((other) => other !== file) });
    const remove = button({
      label: `Remove ${file.name}`,
      icon: "close",
      look: "quiet small icon-only",
      run,
    });
    return h("span.chip", null, icon("file"), h("span.clip", null, file.name), remove);
  }

  /** @param {FileList | null | undefined} files */
  #attach(files) {
    if (files?.length) this.#draft.change({ files: [...this.#draft.files, ...files] });
  }

  #edited() {
    const { value, selectionStart } = this.#box;
    this.#draft.change({ text: value });
    this.#mention = /(?:^|\s)@([^\s@]*)$/.exec(value.slice(0, selectionStart))?.[1];
    this.#choice = 0;
  }

  /** @param {string} name */
  #complete(name) {
    const end = this.#box.selectionStart;
    this.#box.setRangeText(`${name} `, end - (this.#mention?.length ?? 0), end, "end");
    this.#box.focus();
    this.#edited();
  }

  /** @param {KeyboardEvent} event @param {string[]} matches @param {Options} options */
  #pressed(event, matches, options) {
    if (event.isComposing || event.shiftKey) return;
    const choosing = this.#mention !== undefined && matches.length > 0;
    const step = { ArrowDown: 1, ArrowUp: matches.length - 1 }[event.key];
    if (choosing && step !== undefined) this.#choice = (this.#choice + step) % matches.length;
    else if (choosing && ["Enter", "Tab"].includes(event.key))
      this.#complete(matches[this.#choice]);
    else if (choosing && event.key === "Escape") this.#mention = undefined;
    else if (event.key === "Enter") attempt(() => this.#send(options));
    else return;
    event.preventDefault();
    redraw();
  }

  /** @param {Options} options */
  async #send(options) {
    const { text, files } = this.#draft;
    if (!(text.trim() || files.length || options.takesEmpty)) return this.#box.focus();
    await this.#draft.send(({ text, key, files }) => options.send(text, key, files));
    this.#box.value = this.#draft.text; // Now, or the next key would bring the sent text back.
    this.#mention = undefined;
  }
}
