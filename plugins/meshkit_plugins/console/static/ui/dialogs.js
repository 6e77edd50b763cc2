// The one modal dialog.

import { button } from "./controls.js";
import { h } from "./dom.js";
import { redraw } from "./state.js";

/** @typedef {{title: string, body: () => View, wide?: boolean, closed?: () => unknown}} Dialog */
/** @type {(Dialog & {key: number}) | undefined} */
let current;
let opened = 0;

/** Returns what closes it, unless another has taken its place. @param {Dialog} dialog */
export function openDialog(dialog) {
  closeDialog();
  const key = ++opened;
  current = { ...dialog, key };
  return () => current?.key === key && closeDialog();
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
