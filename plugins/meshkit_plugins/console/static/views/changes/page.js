// What a session's members changed: all of it, one member's, or one turn's, file by file.

import { read } from "../../host/queries.js";
import { titleFor } from "../../host/titles.js";
import { button } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { avatar, badge, empty, loaded, notice } from "../../ui/parts.js";
import { place, runtimePlace } from "../../ui/places.js";
import { keep } from "../../ui/state.js";
import { literal, literalLine } from "../../ui/text.js";
import { count, time } from "../../ui/words.js";
import { merging, undoing } from "./actions.js";
import { filesView } from "./files.js";

/** @typedef {Wire["TurnChanges"]} Turn */
/** @typedef {{member?: string, turn?: Turn}} Choice */

const SESSION = "/v1/sessions/{session_id}";
const MOST_TURNS = 1000;

/** @param {Wire["Session"]} session @param {string} [chosen] The id of a member or of a turn. */
export function changesView(session, chosen) {
  const params = { session_id: session.id };
  return loaded(read(`${SESSION}/diff/turns`, { ...params, limit: MOST_TURNS }), ({ turns }) => {
    const turn = turns.find(({ id }) => id === chosen);
    const member = turn?.projectMemberId ?? chosen;
    // These two run git, so they are read again only when a turn has changed something.
    const diff = read(`${SESSION}/diff`, { ...params, member, turn: turn?.id }, "once");
    const checkouts = read(`${SESSION}/checkouts`, params, "once");
    const reload = () => Promise.all([diff.reload(), checkouts.reload()]);
    const seen = keep(`changes ${session.id}`, () => ({ newest: turns[0]?.id }));
    if (seen.newest !== turns[0]?.id) reload();
    seen.newest = turns[0]?.id;

    const clones = checkouts.data?.checkouts ?? [];
    const members = [...new Set([...turns, ...clones].map((one) => one.projectMemberId))];
    return h(
      "div.changes",
      null,
      members.length > 0 && chooser(session, members, turns, chosen),
      h(
        "div.sheet.review",
        { tabindex: 0, role: "region", "aria-label": "Diff" },
        loaded(diff, (found) => review(session, found, { member, turn }, clones, reload)),
      ),
    );
  });
}

/** @param {Wire["Session"]} session @param {string[]} members @param {Turn[]} turns @param {string | undefined} chosen */
function chooser(session, members, turns, chosen) {
  /** @param {string | undefined} id @param {...View} content */
  const link = (id, ...content) =>
    h(
      "a",
      {
        key: id,
        id: `changes-${id ?? "all"}`,
        href: place("sessions", session.id, "changes", id),
        "aria-current": id === chosen ? "true" : undefined,
        mount: (/** @type {HTMLElement} */ element) => {
          if (id === chosen) element.scrollIntoView({ block: "nearest" });
        },
      },
      content,
    );
  const turnLink = (/** @type {Turn} */ { id, paths, fileCount, undoes, undone, endedAt }) =>
    link(
      id,
      h(
        "span.grow.clip",
        null,
        undoes && "Undo: ",
        literalLine(paths[0]),
        fileCount > 1 && h("small", null, ` +${fileCount - 1}`),
      ),
      undone ? badge("Undone") : time(endedAt),
    );
  return h(
    "div.chooser",
    { role: "group", "aria-label": "Members and their turns" },
    link(undefined, h("strong", null, "All changes")),
    members.map((member) => [
      link(member, avatar(titleFor(member)), h("strong.clip", null, titleFor(member))),
      h("div.turns", null, turns.filter((one) => one.projectMemberId === member).map(turnLink)),
    ]),
    turns.length === MOST_TURNS &&
      notice("", "These are the latest 1,000 turns. Choose a member to see all that it changed."),
  );
}

/**
 * @param {Wire["Session"]} session
 * @param {Wire["Diff"]} diff
 * @param {Choice} choice
 * @param {Wire["Checkout"][]} clones
 * @param {() => Promise<unknown>} reload
 */
function review(session, { members, problems }, { turn }, clones, reload) {
  const changed = members.filter(({ changes }) => changes.length);
  const refresh = button({ label: "Refresh", icon: "refresh", look: "quiet small", run: reload });
  /** @param {Wire["MemberDiff"]} diff */
  const part = ({ projectMemberId, name, folder, overlapped, changes }) => {
    const clone = clones.find((one) => one.projectMemberId === projectMemberId);
    const action = turn ? undoing(session, turn) : clone && merging(session, clone, reload);
    const key = `${projectMemberId} ${folder}`;
    return h(
      "section.section",
      { key, "aria-label": `The changes of ${name}` },
      h(
        "header",
        null,
        h(
          "div.grow",
          null,
          h("h2", null, turn ? `${turn.undoes ? "An undo" : "A turn"} of ${name}` : name),
          h(
            "small",
            null,
            turn && [time(turn.endedAt), " · "],
            `${count(changes.length, "file")} in `,
            clone && folder.startsWith(clone.folder) ? "its own checkout" : literal(folder),
          ),
        ),
        turn?.meshSessionId &&
          h(
            "a.button.quiet.small",
            { href: runtimePlace(session.id, turn.meshSessionId) },
            "Timeline",
          ),
        !turn && refresh,
        action && button({ ...action, look: "small" }),
      ),
      turn?.undone && notice("", "This has been undone."),
      overlapped &&
        notice(
          "warn",
          "Another turn ran in this folder meanwhile, so some of this may be its work.",
        ),
      !!turn?.overwrote.length &&
        notice("warn", `It overwrote a colleague's change to ${turn.overwrote.join(", ")}.`),
      filesView(key, folder, changes, (path) => turn && undoing(session, turn, path)),
    );
  };
  return [
    problems.map((problem) => notice("warn", problem)),
    changed.length
      ? changed.map(part)
      : empty(
          "edit",
          "No changes",
          "What members change in their working folder shows here, once their turns end.",
          refresh,
        ),
  ];
}
