// Taking a turn's changes back, and merging a member's own checkout.

import { call } from "../../host/http.js";
import { query } from "../../host/queries.js";
import { status } from "../../host/records.js";
import { button, toast } from "../../ui/controls.js";
import { closeDialog, openDialog } from "../../ui/dialogs.js";
import { h } from "../../ui/dom.js";
import { field, openForm } from "../../ui/forms.js";
import { bullets, notice, skeleton } from "../../ui/parts.js";
import { literal } from "../../ui/text.js";
import { count } from "../../ui/words.js";
import { closedBecause } from "../session/closed.js";
import { filesView } from "./files.js";

/** @typedef {import("../../ui/controls.js").Action} Action */

const SESSION = "/v1/sessions/{session_id}";
const MOST_LISTED = 12;

/** It first shows what it would do, or what is in its way. @param {Wire["Session"]} session @param {Wire["TurnChanges"]} turn @param {string} [path] @returns {Action} */
export function undoing(session, { id, projectMemberId, undone, overlapped }, path) {
  const wanted = { projectMemberId, turn: id, paths: path ? [path] : undefined };
  const undo = (/** @type {boolean} */ dryRun) =>
    call("post", `${SESSION}/diff/undo`, { session_id: session.id }, { ...wanted, dryRun });
  const confirm = async () => {
    const { changes } = await undo(false);
    close();
    toast(`The undo changed ${count(changes.length, "file")}. It can be undone too.`);
  };
  const body = () => {
    const { data, error } = query(`undo ${id} ${path}`, () => undo(true), "once");
    const preview = data && [
      h("p.muted", null, "Undoing it makes these changes:"),
      h("div", null, filesView("undo", data.folder, data.changes)),
    ];
    const unless = !data && (error ? "It can't be undone now" : "Checking");
    return [
      h(
        "div.dialog-body",
        { tabindex: 0 },
        preview ?? (error ? notice("bad", error.message) : skeleton()),
      ),
      h(
        "footer",
        null,
        button({ label: "Go back", run: closeDialog }),
        button({ label: "Undo", look: "primary danger", needs: "diff.undo", unless, run: confirm }),
      ),
    ];
  };
  let close = closeDialog;
  const run = () => {
    close = openDialog({ title: path ? "Undo this file?" : "Undo this turn?", wide: true, body });
  };
  const mixed = overlapped && !path && "Another turn overlapped it, so undo it file by file";
  return {
    label: path ? `Undo ${path}…` : "Undo…",
    icon: "reply",
    needs: "diff.undo",
    unless: closedBecause(session) || (undone ? "It has been undone" : mixed),
    run,
  };
}

/** @param {Wire["Session"]} session @param {Wire["Checkout"]} checkout @param {() => Promise<unknown>} reload @returns {Action} */
export function merging(session, { projectMemberId, name, unmerged }, reload) {
  const member = status(session.id).data?.members.find(({ id }) => id === projectMemberId);
  const busy = member?.runtime?.activity.state === "running" && `${name} is in a turn`;
  const more = unmerged.length - MOST_LISTED;
  const run = () =>
    openForm({
      title: `Merge the work of ${name}`,
      confirm: "Merge",
      fields: () => [
        h("p.muted", null, "These go into the branch of the session's folder:"),
        bullets([
          ...unmerged.slice(0, MOST_LISTED).map(literal),
          ...(more > 0 ? [`and ${more} more`] : []),
        ]),
        field("Commit message", "message", {
          hint: `For whatever ${name} hasn't committed. Optional.`,
        }),
      ],
      async submit({ message }) {
        const params = { session_id: session.id, member_id: projectMemberId };
        const { files, branch } = await call(
          "post",
          `${SESSION}/members/{member_id}/merge`,
          params,
          { message: message || undefined },
        );
        toast(`Merged ${count(files.length, "file")} into \`${branch}\`.`);
        await reload();
      },
    });
  return {
    label: "Merge…",
    icon: "check",
    needs: "checkout.merge",
    unless: busy || (!unmerged.length && "Its work is all merged"),
    run,
  };
}
