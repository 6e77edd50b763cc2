// Missions and decisions, and an owner's answers to those that are proposed.

import { call } from "../../host/http.js";
import { projectById, sessionById } from "../../host/records.js";
import { titleFor } from "../../host/titles.js";
import { button } from "../../ui/controls.js";
import { closeDialog, openDialog } from "../../ui/dialogs.js";
import { h } from "../../ui/dom.js";
import { confirmFirst, field, linesOf, openForm } from "../../ui/forms.js";
import { icon } from "../../ui/icons.js";
import { badge, bullets, facts } from "../../ui/parts.js";
import { verbatim } from "../../ui/text.js";
import { count, label, time } from "../../ui/words.js";
import { closedBecause, shutBecause } from "./closed.js";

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
      { key: mission.id, type: "button", onclick: () => showMission(mission, own) },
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
  const params = { session_id: session.id };
  const run = () =>
    openForm({
      title: "New mission",
      confirm: "Add mission",
      fields: () => [
        field("Title", "title", { required: true, maxlength: 200 }),
        field("Goal", "goal", { rows: 2, maxlength: 4096 }),
        field("Criteria", "criteria", { rows: 2, hint: "One a line." }),
      ],
      submit({ title, goal, criteria }, { key }) {
        const mission = { title, goal: goal || null, criteria: linesOf(criteria) };
        return call("post", "/v1/sessions/{session_id}/missions", params, mission, key);
      },
    });
  const unless = closedBecause(session);
  return { label: "New mission", icon: "plus", needs: "work.decide", unless, run };
}

/** What it is, and what is proposed in its place. @param {Mission} mission */
export function missionAccount(mission) {
  const { title, goal, criteria, ownerId, proposal } = mission;
  const patch = proposal?.patch;
  return [
    h("p", null, h("strong", null, title)),
    facts([
      ["Goal", verbatim(goal)],
      ["Criteria", bullets(criteria)],
      ["Owner", titleFor(ownerId)],
      ["New title", patch?.title],
      ["New goal", verbatim(patch?.goal)],
      ["New criteria", patch?.criteria && (bullets(patch.criteria) || "None")],
      ["New owner", patch?.ownerId && titleFor(patch.ownerId)],
      ["Why", verbatim(proposal?.reason)],
      ["Pauses", proposal && (pausedBy(proposal, mission) || "Nothing")],
    ]),
  ];
}

/** The tasks that it names, or else all, if it changes what they are for. @param {Wire["Proposal"]} proposal @param {Mission} mission */
function pausedBy({ affects, patch }, { goal, criteria }) {
  if (affects) return bullets(affects.map(titleFor));
  const [before, after] = [
    [goal, criteria],
    [patch.goal ?? goal, patch.criteria ?? criteria],
  ];
  return JSON.stringify(before) !== JSON.stringify(after) && "All of its unfinished tasks";
}

/** @param {Mission} mission @returns {Action[]} */
export function missionAnswers(mission) {
  const [place, params] = keptIn(mission);
  return answers(mission, "work.approve", (approve) =>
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
  return answers(decision, "work.decide", (approve) =>
    call("post", route, { ...params, decision_id: decision.id }, { approve }),
  );
}

/** @param {Mission | Wire["Decision"]} record */
const shut = ({ sessionId, projectId }) =>
  shutBecause(sessionId ? sessionById(sessionId) : projectById(projectId));

/** @param {Mission | Wire["Decision"]} record @param {Permission} needs @param {(approve: boolean) => Promise<unknown>} answer @returns {Action[]} */
const answers = (record, needs, answer) => [
  { label: "Decline", needs, unless: shut(record), run: () => answer(false) },
  { label: "Approve", icon: "check", needs, unless: shut(record), run: () => answer(true) },
];

/** @param {Mission} mission @param {Wire["Task"][]} tasks Its own. @returns {Action[]} */
function closings(mission, tasks) {
  const [place, params] = keptIn(mission);
  const left = tasks.filter(
    ({ status, pause }) => pause || !["completed", "cancelled"].includes(status),
  ).length;
  /** @param {string} label @param {Wire["MissionClosing"]["status"]} status @param {string} consequence */
  const closing = (label, status, consequence) => ({
    label,
    needs: /** @type {const} */ ("work.decide"),
    unless:
      shut(mission) ||
      (status === "completed" && left > 0 && `It has ${count(left, "unfinished task")}`),
    run: () =>
      confirmFirst(`${label}?`, `${mission.title} can't be reopened. ${consequence}`, label, () =>
        call(
          "post",
          `${place}/missions/{mission_id}/close`,
          { ...params, mission_id: mission.id },
          { status, expectedVersion: mission.version },
        ),
      ),
  });
  return [
    closing("Cancel mission", "cancelled", "Nobody may work on its tasks until they join another."),
    closing("Complete mission", "completed", "It takes no more tasks."),
  ];
}

/** @param {Mission} mission @param {Wire["Task"][]} tasks */
function showMission(mission, tasks) {
  const thenClose = (/** @type {Action} */ action) =>
    button({ ...action, run: () => Promise.resolve(action.run()).then(closeDialog) });
  const actions =
    mission.status === "proposed" || mission.proposal
      ? missionAnswers(mission).map(thenClose)
      : mission.status === "approved" && closings(mission, tasks).map(button);
  const body = () => [
    h("div.dialog-body", { tabindex: 0 }, missionAccount(mission)),
    actions && h("footer", null, actions),
  ];
  openDialog({ title: "Mission", body });
}

/** @param {Wire["Decision"][]} decisions */
function showDecisions(decisions) {
  const row = (/** @type {Wire["Decision"]} */ { text, by, status, createdAt }) =>
    h(
      "li",
      null,
      h("div.grow", null, verbatim(text), h("small", null, `${titleFor(by)} · `, time(createdAt))),
      badge(label(status), TONES[status]),
    );
  const body = () =>
    h("div.dialog-body", { tabindex: 0 }, h("ul.card.list", null, decisions.map(row)));
  openDialog({ title: "Decisions", wide: true, body });
}
