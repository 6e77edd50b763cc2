// Buttons and menus, and what happens when an action is refused.

import { refresh } from "../host/queries.js";
import { may } from "../host/user.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { local, redraw } from "./state.js";
import { sentence } from "./words.js";

/**
 * @typedef {object} Action
 * @property {string} label
 * @property {() => unknown} run
 * @property {import("./icons.js").IconName} [icon]
 * @property {Permission} [needs]
 * @property {string | false} [unless] Why it can't be done now.
 * @property {string} [look] Any of `primary`, `danger`, `quiet`, `small` and `icon-only`.
 */

/** @type {Set<{text: string, tone: string, action?: Action}>} */
const toasts = new Set();

/** @param {string} text @param {{tone?: string, action?: Action}} [options] */
export function toast(text, { tone = "", action } = {}) {
  const shown = { text, tone, action };
  toasts.add(shown);
  setTimeout(() => toasts.delete(shown) && redraw(), 7000);
  redraw();
}

export const toastsView = () =>
  h(
    "div.toasts",
    { role: "status" },
    [...toasts].map((shown) => {
      const dismiss = () => toasts.delete(shown);
      const { text, tone, action } = shown;
      return h(
        "div.toast",
        { class: tone },
        h("p", null, sentence(text)),
        action && button({ ...action, look: "small", run: () => dismiss() && action.run() }),
        button({ label: "Dismiss", icon: "close", look: "quiet small icon-only", run: dismiss }),
      );
    }),
  );

/** Runs an action, and shows its effect or its refusal. @param {() => unknown} run */
export async function attempt(run) {
  try {
    const result = run();
    if (result instanceof Promise) await result.finally(refresh);
  } catch (error) {
    toast(/** @type {Error} */ (error).message, { tone: "bad" });
  }
  redraw();
}

/** @param {{needs?: Permission, unless?: string | false}} action */
export const obstacle = ({ needs, unless }) =>
  needs && !may(needs) ? "You are an observer, so you can only watch" : unless || undefined;

/** @param {Action} action */
export function button(action) {
  const bare = action.look?.includes("icon-only");
  const why = obstacle(action);
  /** @param {{currentTarget: HTMLElement, detail: number}} event */
  const onclick = async ({ currentTarget: pressed, detail: clicks }) => {
    // A double click's second half could land on the approval that has moved up in this one's place.
    if (pressed.ariaBusy || (action.needs && clicks > 1)) return;
    pressed.ariaBusy = "true";
    await attempt(action.run);
    pressed.ariaBusy = null;
  };
  const name = bare ? action.label : undefined;
  return h(
    "button.button",
    {
      type: "button",
      class: action.look,
      disabled: !!why,
      title: why ?? name,
      "aria-label": name,
      onclick,
    },
    action.icon && icon(action.icon),
    !bare && h("span", null, action.label),
  );
}

/** @param {string} id Unique on the page. @param {string} name @param {(Action | false | undefined)[]} actions */
export function menu(id, name, actions) {
  const [open, setOpen] = local(`menu ${id}`, false);
  const trigger = {
    id: `actions-${id}`,
    popovertarget: `menu-${id}`,
    "aria-label": name,
    title: name,
  };
  const list = {
    id: `menu-${id}`,
    popover: "auto",
    onbeforetoggle: (/** @type {ToggleEvent} */ event) => {
      place(/** @type {HTMLElement} */ (event.target));
      setOpen(event.newState === "open");
    },
    onclick: (/** @type {{currentTarget: HTMLElement}} */ event) =>
      event.currentTarget.hidePopover(),
    onkeydown: moveFocus,
  };
  return h(
    "span.menu",
    null,
    h(
      "button.button.quiet.small.icon-only",
      { type: "button", onkeydown: moveFocus, ...trigger },
      icon("more"),
    ),
    h("div.menu-list", list, open && actions.map((action) => action && button(action))),
  );
}

/** Beside its button, on the side that has more room. @param {HTMLElement} list */
function place(list) {
  const { top, right, bottom, left } = /** @type {Element} */ (
    list.parentElement
  ).getBoundingClientRect();
  const [up, leftward] = [top > innerHeight * 0.6, right > 220];
  list.style.top = up ? "auto" : `${bottom + 4}px`;
  list.style.bottom = up ? `${innerHeight - top + 4}px` : "auto";
  list.style.left = leftward ? "auto" : `${left}px`;
  list.style.right = leftward ? `${innerWidth - right}px` : "auto";
}

/** @param {KeyboardEvent & {currentTarget: HTMLElement}} event */
function moveFocus(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const found = event.currentTarget.closest(".menu")?.querySelectorAll(".menu-list :enabled");
  const items = /** @type {HTMLElement[]} */ ([...(found ?? [])]);
  const at = items.indexOf(/** @type {HTMLElement} */ (document.activeElement));
  items.at(at < 0 ? Math.min(step, 0) : (at + step) % items.length)?.focus();
}
