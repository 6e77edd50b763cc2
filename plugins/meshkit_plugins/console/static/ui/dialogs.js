// The one modal dialog, and the forms that it holds.

import { refresh } from "../host/queries.js";
import { button } from "./controls.js";
import { h } from "./dom.js";
import { notice } from "./parts.js";
import { local, redraw } from "./state.js";

/** @typedef {{title: string, body: () => View, wide?: boolean, closed?: () => unknown}} Dialog */
/** @type {(Dialog & {key: number}) | undefined} */
let current;
let opened = 0;

/** @param {Dialog} dialog */
export function openDialog(dialog) {
  closeDialog();
  current = { ...dialog, key: ++opened };
}

export function closeDialog() {
  const closing = current;
  current = undefined;
  document.querySelector("dialog")?.close(); // This, unlike removing it, gives the focus back.
  closing?.closed?.();
  redraw();
}

export function dialogView() {
  if (!current) return null;
  const { key, title, body, wide } = current;
  const props = {
    key,
    class: wide && "wide",
    "aria-labelledby": "dialog-title",
    mount: (/** @type {HTMLDialogElement} */ dialog) => dialog.showModal(),
    onclose: () => current?.key === key && closeDialog(),
  };
  const close = button({
    label: "Close",
    icon: "close",
    look: "quiet small icon-only",
    run: closeDialog,
  });
  return h(
    "dialog",
    props,
    h("header", null, h("h2", { id: "dialog-title" }, title), close),
    body(),
  );
}

/**
 * Keeps the entries named after a field that was edited. A field can't show every stored value
 * exactly, so sending back the others would change them.
 * @typedef {<Changes extends object>(changes: Changes) => Partial<Changes>} Edited
 */

/**
 * A form that stays open, with the reason, if the host refuses it.
 * @param {object} form
 * @param {string} form.title
 * @param {() => View} form.fields
 * @param {string} form.confirm
 * @param {boolean} [form.danger]
 * @param {(values: Record<string, string>, data: FormData, edited: Edited) => Promise<unknown>} form.submit
 */
export function openForm({ title, fields, confirm, danger, submit }) {
  openDialog({ title, body });
  const key = opened;
  const touched = new Set();
  const oninput = (/** @type {{target: HTMLInputElement}} */ event) =>
    touched.add(event.target.name);
  const edited = /** @type {Edited} */ (
    (changes) => Object.fromEntries(Object.entries(changes).filter(([name]) => touched.has(name)))
  );

  function body() {
    const [{ busy, refusal }, setState] = local(`form ${key}`, { busy: false, refusal: "" });
    /** @param {SubmitEvent & {target: HTMLFormElement}} event */
    const onsubmit = async (event) => {
      event.preventDefault();
      if (event.target.querySelector(".skeleton")) return; // Its fields are still loading.
      const data = new FormData(event.target);
      setState({ busy: true, refusal: "" });
      try {
        await submit(
          Object.fromEntries([...data].map(([name, value]) => [name, `${value}`.trim()])),
          data,
          edited,
        );
        await refresh();
        if (current?.key === key) closeDialog();
      } catch (error) {
        setState({ busy: false, refusal: /** @type {Error} */ (error).message });
      }
    };
    const look = {
      class: danger ? "primary danger" : "primary",
      disabled: busy,
      "aria-busy": busy,
    };
    return h(
      "form",
      { onsubmit, oninput },
      h("div.dialog-body", null, fields(), refusal && notice("bad", refusal)),
      h(
        "footer",
        null,
        button({ label: "Cancel", run: closeDialog }),
        h("button.button", look, confirm),
      ),
    );
  }
}

/** @param {string} title @param {string} consequence @param {string} confirm @param {() => Promise<unknown>} submit */
export const confirmFirst = (title, consequence, confirm, submit) =>
  openForm({ title, confirm, submit, danger: true, fields: () => h("p.muted", null, consequence) });

/**
 * With `options` it is a choice, and with `rows` it takes several lines.
 * @param {string} label
 * @param {string} name
 * @param {Props & {hint?: string, options?: [string, string][]}} [props]
 */
export function field(label, name, { hint, options, value, ...props } = {}) {
  const id = `field-${name}`;
  const common = {
    id,
    name,
    autocomplete: "off",
    // The first field gets the focus, also if it comes only once the dialog has loaded its choices.
    mount(/** @type {HTMLElement} */ element) {
      if (!document.activeElement?.matches("input, select, textarea")) element.focus();
    },
    "aria-describedby": hint && `${id}-hint`,
    ...props,
  };
  // Otherwise the browser would show the first option as if it were the current one.
  const unlisted = value && !options?.some(([choice]) => choice === value) ? [[value, value]] : [];
  const choices =
    options &&
    [...options, ...unlisted].map(([choice, text]) =>
      h("option", { key: choice, value: choice, selected: choice === value }, text),
    );
  return h(
    "div.field",
    { key: name },
    h("label", { for: id }, label),
    choices
      ? h("select", common, choices)
      : props.rows
        ? h("textarea", common, value)
        : h("input", { ...common, value }),
    hint && h("small", { id: `${id}-hint` }, hint),
  );
}

/** @param {string} label @param {string} name @param {boolean} [checked] */
export const checkbox = (label, name, checked) =>
  h("label.row", { key: name }, h("input", { type: "checkbox", name, checked }), label);

/** Of a field that takes one item a line. @param {string} text */
export const linesOf = (text) => text.split(/\r?\n/).filter((line) => line.trim());
