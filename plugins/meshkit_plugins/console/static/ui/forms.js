// Forms. One that is refused stays open with all that was typed, and says why beside the field.

import { CHANGED, HostError, idempotencyKey } from "../host/http.js";
import { refresh } from "../host/queries.js";
import { titleFor } from "../host/titles.js";
import { button } from "./controls.js";
import { closeDialog, openDialog } from "./dialogs.js";
import { h } from "./dom.js";
import { notice } from "./parts.js";
import { redraw } from "./state.js";

/** @typedef {Record<string, string>} Values Trimmed, by field. A ticked box is `on`. */
/**
 * @typedef {object} Sending
 * @property {string} key For every request that makes something, so that a second try makes none.
 * @property {FormData} data
 * @property {Set<string>} touched
 */
/** @typedef {{title: string, confirm: string, danger?: boolean}} Heading */

const ARRIVED =
  "Your first try did arrive, with what you had typed then. Close this form, and look at the result.";

/** What `field` needs of the form that is being drawn. */
let drawing = { shown: /** @type {Values} */ ({}), errors: /** @type {Values} */ ({}) };

/** For `submit` to throw, when it finds fault with fields itself. @param {Values} fields */
export const invalid = (fields) => new HostError(Object.values(fields).join(" "), 400, "", fields);

/**
 * @param {Heading & {
 *   fields: () => View,
 *   shown?: Values,
 *   submit: (values: Values, sending: Sending) => Promise<unknown>,
 * }} form `shown` is what the fields start with.
 */
export function openForm({ title, confirm, danger, fields, shown = {}, submit }) {
  const [key, touched] = [idempotencyKey(), new Set()];
  let [busy, refusal, errors] = [false, "", /** @type {Values} */ ({})];
  const close = openDialog({ title, body });

  /** @param {SubmitEvent & {target: HTMLFormElement}} event */
  async function onsubmit(event) {
    event.preventDefault();
    const form = event.target;
    if (busy || form.querySelector(".skeleton")) return; // Its fields may still be loading.
    const data = new FormData(form);
    const values = Object.fromEntries([...data].map(([name, value]) => [name, `${value}`.trim()]));
    [busy, refusal, errors] = [true, "", {}];
    redraw();
    try {
      requireValid(form);
      await submit(values, { key, data, touched });
      await refresh();
      close();
    } catch (error) {
      refused(/** @type {HostError} */ (error), form);
    }
    busy = false;
    redraw();
  }

  /** @param {HostError} error @param {HTMLFormElement} form */
  function refused({ message, code, fields = {} }, form) {
    const own = controlsOf(form).filter(({ name }) => Object.hasOwn(fields, name));
    errors = Object.fromEntries(own.map(({ name }) => [name, fields[name]]));
    if (!own.length) refusal = code === "IDEMPOTENCY_CONFLICT" ? ARRIVED : message;
    for (const control of own) control.closest("details")?.setAttribute("open", "");
    own[0]?.focus();
  }

  /** @param {{target: HTMLInputElement}} event */
  function oninput({ target: { name } }) {
    touched.add(name);
    delete errors[name];
    redraw();
  }

  function body() {
    const outside = drawing;
    drawing = { shown, errors };
    const content = fields();
    drawing = outside;
    return h(
      "form",
      { novalidate: true, onsubmit, oninput },
      h("div.dialog-body", null, content),
      refusal && notice("bad", refusal),
      h(
        "footer",
        null,
        button({ label: danger ? "Go back" : "Cancel", run: closeDialog }),
        h("button.button.primary", { class: danger && "danger", "aria-busy": busy }, confirm),
      ),
    );
  }
}

/** @param {HTMLFormElement} form */
const controlsOf = (form) =>
  /** @type {HTMLInputElement[]} */ ([...form.querySelectorAll(".field [name]")]);

/** The browser's own checks, told like the host's. @param {HTMLFormElement} form */
function requireValid(form) {
  const faults = controlsOf(form).flatMap(({ name, required, value, validationMessage }) => {
    const fault = required && !value.trim() ? "This can't be empty." : validationMessage;
    return fault ? [[name, fault]] : [];
  });
  if (faults.length) throw invalid(Object.fromEntries(faults));
}

/**
 * Keeps the entries named after a field that was edited. A field can't show every stored value
 * exactly, so sending back the others would change them.
 * @typedef {<Changes extends object>(changes: Changes) => Partial<Changes>} Edited
 */

/**
 * A form that changes a record which others may be changing too. `save` gets the record as it is
 * by then, for its version. Where somebody has changed a field that was edited here, the form
 * first shows their value, and only a second try replaces it.
 * @template T
 * @param {Heading & {
 *   read: () => Promise<T>,
 *   shown?: (record: T) => Values,
 *   restsOn?: (record: T, edited: string[]) => unknown,
 *   fields: (record: T) => View,
 *   save: (values: Values, record: T, edited: Edited) => Promise<unknown>,
 * }} editor `restsOn` is whatever else must be as the person saw it, such as what they judge.
 */
export async function openEditor({ read, shown = () => ({}), restsOn, fields, save, ...heading }) {
  let seen = await read();
  const first = shown(seen);
  /** Once a person has been shown another's value, even the first one is a change. */
  const disputed = new Set();

  /** @param {Values} values @param {Sending} sending */
  async function submit(values, { touched }) {
    const differs = (/** @type {Values} */ from, /** @type {string} */ name) =>
      (values[name] ?? "") !== (from[name] ?? "").trim();
    const names = [...touched].filter((name) => disputed.has(name) || differs(first, name));
    const before = seen;
    seen = await read();
    const [old, theirs] = [shown(before), shown(seen)];
    const clashes = names.filter((name) => theirs[name] !== old[name] && differs(theirs, name));
    for (const name of clashes) disputed.add(name);
    const told = clashes.map((name) => [
      name,
      `Changed elsewhere to ${quoted(name, theirs[name])}. Press ${heading.confirm} again to replace that.`,
    ]);
    if (told.length) throw invalid(Object.fromEntries(told));
    if (JSON.stringify(restsOn?.(before, names)) !== JSON.stringify(restsOn?.(seen, names)))
      throw new Error(CHANGED);
    if (Object.keys(first).length && !names.length) return;
    const edited = /** @type {Edited} */ (
      (changes) =>
        Object.fromEntries(Object.entries(changes).filter(([name]) => names.includes(name)))
    );
    await save(values, seen, edited);
  }

  openForm({ ...heading, shown: first, fields: () => fields(seen), submit });
}

/** A value, as its field would show it. @param {string} name @param {string} value */
function quoted(name, value) {
  const control = document.getElementById(`field-${name}`);
  const options = control instanceof HTMLSelectElement ? [...control.options] : [];
  const text = options.find((option) => option.value === value)?.text ?? value;
  return text ? `“${titleFor(text)}”` : "nothing";
}

/** @param {string} title @param {string} consequence @param {string} confirm @param {() => Promise<unknown>} submit */
export const confirmFirst = (title, consequence, confirm, submit) =>
  openForm({ title, confirm, submit, danger: true, fields: () => h("p.muted", null, consequence) });

/**
 * Name it as the request's body does, and the host's objection to it shows beside it.
 * With `options` it is a choice, and with `rows` it takes several lines.
 * @param {string} label
 * @param {string} name
 * @param {Props & {hint?: string | false, options?: [string, string][]}} [props]
 */
export function field(label, name, { hint, options, value = drawing.shown[name], ...props } = {}) {
  const [id, error] = [`field-${name}`, drawing.errors[name]];
  const common = {
    id,
    name,
    autocomplete: "off",
    // The first field gets the focus, also if it comes only once the dialog has loaded its choices.
    mount(/** @type {HTMLElement} */ element) {
      if (element.closest("dialog") && !document.activeElement?.matches("input, select, textarea"))
        element.focus();
    },
    "aria-describedby": (error || hint) && `${id}-note`,
    "aria-invalid": error && true,
    ...props,
  };
  // Otherwise the browser would show the first option as if it were the current one.
  const unlisted =
    value && options && !options?.some(([choice]) => choice === value)
      ? [[value, titleFor(value)]]
      : [];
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
    error && h("small.error.verbatim", { id: `${id}-note`, role: "alert" }, error),
    !error && hint && h("small", { id: `${id}-note` }, hint),
  );
}

/** @param {string} label @param {string} name */
export const checkbox = (label, name) =>
  h(
    "label.row",
    { key: name },
    h("input", { type: "checkbox", name, checked: !!drawing.shown[name] }),
    h("span.grow", null, label),
  );

/** Of a field that takes one item a line. @param {string} text */
export const linesOf = (text) => text.split(/\r?\n/).filter((line) => line.trim());
