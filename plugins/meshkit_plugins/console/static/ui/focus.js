// A browser drops the focus to the body when its element is moved, removed or disabled.

/** The focused element and its ancestors, in the page and in the dialog over it. */
const trails = {
  page: /** @type {HTMLElement[]} */ ([]),
  dialog: /** @type {HTMLElement[]} */ ([]),
};

addEventListener("focusin", (event) => {
  const trail = event.composedPath().filter((node) => node instanceof HTMLElement);
  trails[trail[0]?.closest("dialog") ? "dialog" : "page"] = trail.slice(0, -2);
});
// A click on nothing drops it on purpose.
addEventListener("pointerdown", ({ target }) => {
  if (target instanceof Element && !target.closest("main, dialog, button, a")) trails.page = [];
});

/**
 * Gives a dropped focus back to its element, to the one that has taken over its id, or else to
 * what held it. Never to a neighbour: a second Enter would then act on something else.
 */
export function keepFocus() {
  const dialog = document.querySelector("dialog[open]");
  const trail = dialog ? trails.dialog : trails.page;
  const focused = () => document.activeElement?.matches(":not(body, :disabled)");
  if (!trail.length || focused()) return;
  const heir = document.getElementById(trail[0].id);
  for (const element of [heir, ...trail, document.querySelector("main")]) {
    if (!element?.isConnected || element.matches(":disabled, .shell")) continue;
    if (element.tabIndex < 0) element.tabIndex = -1;
    element.focus({ preventScroll: true });
    if (focused()) return;
  }
}
