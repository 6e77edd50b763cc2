// Changed files, each with its diff.

import { button } from "../../ui/controls.js";
import { diffSize, diffView } from "../../ui/diff.js";
import { h } from "../../ui/dom.js";
import { icon } from "../../ui/icons.js";
import { badge } from "../../ui/parts.js";
import { local } from "../../ui/state.js";
import { literal } from "../../ui/text.js";
import { within } from "../../ui/words.js";

/** @typedef {Wire["MemberDiff"]["changes"][number]} Change */

const OPEN_AT_FIRST = 30;
const KINDS = { add: "Added", delete: "Deleted", move: "Moved", modify: "" };

/**
 * @param {string} key
 * @param {string} folder
 * @param {Change[]} changes
 * @param {(path: string) => import("../../ui/controls.js").Action | undefined} [actionOn]
 */
export const filesView = (key, folder, changes, actionOn) =>
  changes.map(({ path, to, kind, diff = "" }, index) => {
    const id = `${key} ${index} ${path}`;
    const [open, setOpen] = local(`file ${id}`, index < OPEN_AT_FIRST);
    const name = within(folder, path);
    const action = actionOn?.(name);
    return h(
      "div.file",
      { key: id, role: "group", "aria-label": name },
      h(
        "header",
        null,
        h(
          "button.grow",
          { type: "button", "aria-expanded": open, onclick: () => setOpen(!open) },
          icon("chevron"),
          h("span.grow", null, literal(name), to && [" → ", literal(within(folder, to))]),
          KINDS[kind] && badge(KINDS[kind]),
          diffSize(id, diff),
        ),
        action && button({ ...action, look: "quiet small icon-only" }),
      ),
      open && (diff ? diffView(id, diff) : h("p.muted", null, "It has no lines that differ.")),
    );
  });
