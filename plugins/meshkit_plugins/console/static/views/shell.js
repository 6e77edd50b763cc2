// The frame around every page: the sidebar, where you are, and whether the host answers.

import { inbox, projectById } from "../host/records.js";
import { button, toastsView } from "../ui/controls.js";
import { dialogView } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { place, segments } from "../ui/places.js";
import { local } from "../ui/state.js";
import { titleOf } from "../ui/words.js";
import { sidebar } from "./sidebar.js";

/** @typedef {{text: string, href: string}} Link */
/**
 * @typedef {object} Page
 * @property {string} title
 * @property {Link[]} [trail] What it is within.
 * @property {View} [status]
 * @property {View} [actions]
 * @property {Link[]} [tabs]
 * @property {View} body
 */

/** @param {Page} page @param {boolean} online */
export function shell({ title, trail = [], status, actions, tabs, body }, online) {
  const waiting = inbox().data?.items.length;
  const heading = `${waiting ? `(${waiting}) ` : ""}${title} · meshkit`;
  if (document.title !== heading) document.title = heading;
  const [open, setOpen] = local(`drawer ${location.hash}`, false);
  const skip = () => document.querySelector("main")?.focus();
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    // Escape closes one thing at a time, and an open menu comes first.
    if (event.key === "Escape" && !document.querySelector(":popover-open")) setOpen(false);
  };
  const crumb = (/** @type {Link} */ { text, href }) => [
    h("a.clip", { href }, text),
    icon("chevron"),
  ];
  const tab = (/** @type {Link} */ { text, href }) =>
    h(
      "a",
      { href, "aria-current": href === place(...segments().slice(0, 3)) ? "page" : undefined },
      text,
    );
  return [
    h(
      "div.shell",
      { class: open && "drawer-open", onkeydown },
      button({ label: "Skip to content", look: "skip", run: skip }),
      h(
        "button.button.quiet.icon-only.drawer-button",
        {
          "aria-label": "Projects and sessions",
          "aria-expanded": open,
          class: waiting && "marked",
          onclick: () => setOpen(!open),
        },
        icon("menu"),
      ),
      sidebar(),
      h("div.scrim", { onclick: () => setOpen(false) }),
      h(
        "main",
        { tabindex: -1 },
        h(
          "header.top",
          null,
          h("div.trail", null, trail.map(crumb), h("h1.clip", null, title), status),
          h("div.row.actions", null, actions),
        ),
        tabs && h("div.tabs", null, tabs.map(tab)),
        !online &&
          h(
            "p.offline",
            { role: "status" },
            icon("refresh"),
            "The host doesn't answer. Reconnecting…",
          ),
        h("div.body", { key: place(...segments()) }, body),
      ),
    ),
    dialogView(),
    toastsView(),
  ];
}

/** The content of a page that scrolls as a whole. @param {...View} content */
export const sheet = (...content) =>
  h("div.sheet", { tabindex: 0 }, h("div.column", null, content));

/** @param {Wire["Session"] | undefined} session @returns {Link[]} */
export function projectTrail(session) {
  const project = projectById(session?.projectId);
  return project ? [{ text: titleOf(project), href: place("projects", project.id) }] : [];
}
