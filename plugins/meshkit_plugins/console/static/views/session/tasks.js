// What a person can do with a task. The host decides whether they may.

import { call } from "../../host/http.js";
import { status, work } from "../../host/records.js";
import { h } from "../../ui/dom.js";
import { checkbox, field, linesOf, openEditor, openForm } from "../../ui/forms.js";
import { closedBecause } from "./closed.js";

/** @typedef {Wire["Task"]} Task */
/** @typedef {import("../../ui/controls.js").Action} Action */

const TASK = "/v1/sessions/{session_id}/tasks/{task_id}";
/** @type {Permission} */
const needs = "plan.change";

/** @param {Task} task */
const at = (task) => ({ session_id: task.sessionId, task_id: task.id });

/** @param {Task} task */
const reading = (task) => async () => (await call("get", TASK, at(task))).task;

/** @param {Wire["Session"]} session @returns {Action} */
export function newTask(session) {
  const run = () =>
    openForm({
      title: "New task",
      confirm: "Add task",
      fields: () => taskFields(session.id, assigneeField(session.id)),
      submit(values, { key }) {
        const task = { ...described(values), assigneeId: values.assigneeId || undefined };
        return call(
          "post",
          "/v1/sessions/{session_id}/tasks",
          { session_id: session.id },
          task,
          key,
        );
      },
    });
  return { label: "New task", icon: "plus", needs, unless: closedBecause(session), run };
}

/** @param {Wire["Session"]} session @param {Task} task @returns {(Action | false)[]} */
export function taskActions(session, task) {
  const [unless, expectedVersion] = [closedBecause(session), task.version];
  const move = (/** @type {Wire["Moving"]["move"]} */ move, evidence = "") =>
    call("post", `${TASK}/move`, at(task), { move, expectedVersion, evidence: evidence || null });
  const finish = () =>
    openForm({
      title: "Hand in for review",
      confirm: "Hand in",
      fields: () => field("Evidence", "evidence", { rows: 3, hint: "What you checked." }),
      submit: ({ evidence }) => move("finish", evidence),
    });
  const assign = () =>
    openEditor({
      title: "Assign this task",
      confirm: "Assign",
      read: reading(task),
      shown: ({ assignment }) => ({ assigneeId: assignment?.memberId ?? "" }),
      fields: () => assigneeField(session.id),
      save: ({ assigneeId }, { version }) =>
        call("post", `${TASK}/assign`, at(task), {
          assigneeId: assigneeId || null,
          expectedVersion: version,
        }),
    });
  const edit = () =>
    openEditor({
      title: "Edit task",
      confirm: "Save",
      read: reading(task),
      shown: ({ text, criteria, missionId, review, checkpoint }) => ({
        text,
        criteria: criteria.join("\n"),
        missionId: missionId ?? "",
        review: review ? "on" : "",
        checkpoint: checkpoint ? "on" : "",
      }),
      fields: () => taskFields(session.id),
      save: (values, { version }, edited) =>
        call("patch", TASK, at(task), {
          patch: edited(described(values)),
          expectedVersion: version,
        }),
    });
  const workable = task.status === "pending" || task.status === "in_progress";
  const finished = task.status === "completed" || task.status === "cancelled";
  /** @type {(Action | false)[]} */
  const changes = [
    task.status === "pending" && { label: "Start", icon: "play", run: () => move("start") },
    workable && {
      label: "Finish",
      icon: "check",
      run: task.review ? finish : () => move("finish"),
    },
    workable && { label: "Assign…", icon: "agent", run: assign },
    !workable && { label: "Reopen", icon: "refresh", run: () => move("reopen") },
    !finished && { label: "Edit", icon: "edit", run: edit },
    !finished && { label: "Cancel task", icon: "close", look: "danger", run: () => move("cancel") },
  ];
  return [
    ...verdicts(task).toReversed(),
    !!task.pause && reconciling(task),
    ...changes.map((action) => action && { ...action, needs, unless }),
  ];
}

/** The answers to a task that waits for its review or its checkpoint. @param {Task} task @returns {Action[]} */
export function verdicts(task) {
  if (task.status !== "in_review" && task.status !== "at_checkpoint") return [];
  const stage = task.status === "in_review" ? "review" : "checkpoint";
  const needs = stage === "review" ? "work.review" : "work.approve";
  const judging = (/** @type {boolean} */ accept, /** @type {string} */ verb) => () =>
    openForm({
      title: `${verb} at its ${stage}`,
      confirm: verb,
      fields: () => [h("p.verbatim", null, task.text), reasonField()],
      submit: ({ reason }) =>
        call("post", `${TASK}/${stage}`, at(task), {
          accept,
          reason,
          expectedVersion: task.version,
        }),
    });
  return [
    { label: "Send back…", icon: "reply", needs, run: judging(false, "Send back") },
    { label: "Accept…", icon: "check", needs, run: judging(true, "Accept") },
  ];
}

/** @param {Task} task @returns {Action} */
export const reconciling = (task) => ({
  label: "End the pause…",
  icon: "play",
  needs: "work.assign",
  run: () =>
    openForm({
      title: "End the pause",
      confirm: "End the pause",
      fields: () => reasonField("Why the task, as it now stands, fits the changed plan."),
      submit: ({ reason }) =>
        call("post", `${TASK}/reconcile`, at(task), { reason, expectedVersion: task.version }),
    }),
});

/** @param {string} [hint] */
const reasonField = (hint) =>
  field("Reason", "reason", { rows: 3, required: true, maxlength: 4096, hint });

/** @param {string} sessionId */
function assigneeField(sessionId) {
  const members = status(sessionId).data?.members ?? [];
  /** @type {[string, string][]} */
  const options = members.map(({ id, name }) => [id, name]);
  return field("Assignee", "assigneeId", {
    options: [["", "Nobody"], ...options],
    hint: "This starts no turn. Write to the member when it should begin.",
  });
}

/** @param {string} sessionId @param {View} [assignee] */
function taskFields(sessionId, assignee) {
  /** @type {[string, string][]} */
  const missions = work(sessionId).data?.missions.map(({ id, title }) => [id, title]) ?? [];
  return [
    field("Task", "text", { rows: 2, required: true, maxlength: 4096 }),
    field("Criteria", "criteria", {
      rows: 2,
      hint: "What must be true once it is done. One a line.",
    }),
    missions.length > 0 &&
      field("Mission", "missionId", {
        options: [["", "None"], ...missions],
      }),
    assignee,
    checkbox("Somebody else must review it", "review"),
    checkbox("An owner must accept it at a checkpoint", "checkpoint"),
  ];
}

/** @param {Record<string, string>} values */
const described = (values) => ({
  text: values.text,
  criteria: linesOf(values.criteria),
  missionId: values.missionId || null,
  review: "review" in values,
  checkpoint: "checkpoint" in values,
});
