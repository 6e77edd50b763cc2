// Missions and decisions, and an owner's answers to those that are proposed.

import { call, idempotencyKey } from "../../host/http.js";
import { actorName } from "../../host/records.js";
import { button } from "../../ui/controls.js";
import { closeDialog, openDialog } from "../../ui/dialogs.js";
import { h } from "../../ui/dom.js";
import { field, linesOf, openForm } from "../../ui/forms.js";
import { icon } from "../../ui/icons.js";
import { badge, bullets, facts } from "../../ui/parts.js";
import { count, label, time } from "../../ui/words.js";
import { closedBecause } from "./closed.js";

/** @typedef {Wire["Mission"]} Mission */
/** @typedef {import("../../ui/controls.js").Action} Action */

/** @type {Partial<Record<Mission["status"], import("../../ui/parts.js").Tone>>} */
const TONES = { proposed: "warn", approved: "accent", completed: "good" };

/** The path to where it is kept: in a session, or else in its project. @param {Mission | Wire["Decision"]} record */
const keptIn = ({ sessionId, projectId }) =>
  sessionId
    ? /** @type {const} */ (["/v1/sessions/{session_id}", { session_id: sessionId }])
    : /** @type {const} */ (["/v1/projects/{project_id}", { project_id: projectId }]);

/** @param {Wire["Session"]} session @param {Wire["Work"]} work */
export function missionsView(session, { missions, tasks, decisions }) {
  const chip = (/** @type {Mission} */ mission) => {
    const own = tasks.filter((task) => task.missionId === mission.id);
    const done = own.filter(({ status }) => status === "completed");
    return h(
      "button.chip",
      { key: mission.id, type: "button", onclick: () => showMission(mission) },
      icon("flag"),
      h("span.clip", null, mission.title),
      own.length > 0 && h("small", null, `${done.length} of ${own.length}`),
      mission.proposal
        ? badge("Change proposed", "warn")
        : mission.status !== "approved" && badge(label(mission.status), TONES[mission.status]),
    );
  };
  const run = () => showDecisions(decisions);
  return h(
    "div.row.missions",
    null,
    missions.map(chip),
    button({ ...newMission(session), look: "quiet small" }),
    h("span.grow"),
    decisions.length > 0 &&
      button({ label: count(decisions.length, "decision"), look: "quiet small", run }),
  );
}

/** @param {Wire["Session"]} session @returns {Action} */
export function newMission(session) {
  const run = () => {
    const [params, key] = [{ session_id: session.id }, idempotencyKey()];
    openForm({
      title: "New mission",
      confirm: "Add mission",
      fields: () => [
        field("Title", "title", { required: true, maxlength: 200 }),
        field("Goal", "goal", { rows: 2, maxlength: 4096 }),
        field("Criteria", "criteria", { rows: 2, hint: "One a line." }),
      ],
      submit({ title, goal, criteria }) {
        const mission = { title, goal: goal || null, criteria: linesOf(criteria) };
        return call("post", "/v1/sessions/{session_id}/missions", params, mission, key);
      },
    });
  };
  const unless = closedBecause(session);
  return { label: "New mission", icon: "plus", needs: "work.decide", unless, run };
}

/** What it is, and what is proposed in its place. @param {Mission} mission */
export function missionAccount({ title, goal, criteria, ownerId, projectId, proposal }) {
  const patch = proposal?.patch;
  return [
    h("p", null, h("strong", null, title)),
    facts([
      ["Goal", goal && h("p.verbatim", null, goal)],
      ["Criteria", bullets(criteria)],
      ["Owner", actorName(projectId, ownerId)],
      ["New title", patch?.title],
      ["New goal", patch?.goal && h("p.verbatim", null, patch.goal)],
      ["New criteria", patch?.criteria && (bullets(patch.criteria) || "None")],
      ["New owner", patch?.ownerId && actorName(projectId, patch.ownerId)],
      ["Why", proposal?.reason],
      [
        "Pauses",
        proposal &&
          (proposal.affects
            ? count(proposal.affects.length, "task")
            : "All of its unfinished tasks"),
      ],
    ]),
  ];
}

/** @param {Mission} mission @returns {Action[]} */
export function missionAnswers(mission) {
  const [place, params] = keptIn(mission);
  return answers("work.approve", (approve) =>
    call(
      "post",
      `${place}/missions/{mission_id}/answer`,
      { ...params, mission_id: mission.id },
      { approve, expectedVersion: mission.version },
    ),
  );
}

/** @param {Wire["Decision"]} decision @returns {Action[]} */
export function decisionAnswers(decision) {
  const [place, params] = keptIn(decision);
  const route = /** @type {const} */ (`${place}/decisions/{decision_id}/answer`);
  return answers("work.decide", (approve) =>
    call("post", route, { ...params, decision_id: decision.id }, { approve }),
  );
}

/** @param {Permission} needs @param {(approve: boolean) => Promise<unknown>} answer @returns {Action[]} */
const answers = (needs, answer) => [
  { label: "Decline", needs, run: () => answer(false) },
  { label: "Approve", icon: "check", needs, run: () => answer(true) },
];

/** @param {Mission} mission */
function showMission(mission) {
  const [place, params] = keptIn(mission);
  /** @param {string} label @param {Wire["MissionClosing"]["status"]} status @returns {Action} */
  const closing = (label, status) => ({
    label,
    needs: "work.decide",
    run: () =>
      call(
        "post",
        `${place}/missions/{mission_id}/close`,
        { ...params, mission_id: mission.id },
        { status, expectedVersion: mission.version },
      ),
  });
  const actions =
    mission.status === "proposed" || mission.proposal
      ? missionAnswers(mission)
      : mission.status === "approved"
        ? [closing("Cancel mission", "cancelled"), closing("Complete", "completed")]
        : [];
  const thenClose = (/** @type {Action} */ action) =>
    button({ ...action, run: () => Promise.resolve(action.run()).then(closeDialog) });
  const body = () => [
    h("div.dialog-body", { tabindex: 0 }, missionAccount(mission)),
    actions.length > 0 && h("footer", null, actions.map(thenClose)),
  ];
  openDialog({ title: "Mission", body });
}

/** @param {Wire["Decision"][]} decisions */
function showDecisions(decisions) {
  const row = (/** @type {Wire["Decision"]} */ { text, by, status, projectId, createdAt }) =>
    h(
      "li",
      null,
      h(
        "div.grow",
        null,
        h("p.verbatim", null, text),
        h("small", null, `${actorName(projectId, by)} · `, time(createdAt)),
      ),
      badge(label(status), TONES[status]),
    );
  const body = () =>
    h("div.dialog-body", { tabindex: 0 }, h("ul.card.list", null, decisions.map(row)));
  openDialog({ title: "Decisions", wide: true, body });
}
