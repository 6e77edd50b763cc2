// What a person can do with a task. The host decides whether they may.

import { call } from "../../host/http.js";
import { sessionById, status, work } from "../../host/records.js";
import { withTitles } from "../../host/titles.js";
import { user } from "../../host/user.js";
import { button } from "../../ui/controls.js";
import { openDialog } from "../../ui/dialogs.js";
import { h } from "../../ui/dom.js";
import { checkbox, field, linesOf, openEditor, openForm } from "../../ui/forms.js";
import { closedBecause, shutBecause } from "./closed.js";
import { historyOf, historyView, taskAccount } from "./task-history.js";

/** @typedef {Wire["Task"]} Task */
/** @typedef {import("../../ui/controls.js").Action} Action */

const TASK = "/v1/sessions/{session_id}/tasks/{task_id}";
/** @type {Permission} */
const needs = "plan.change";

/** @param {Task} task */
const at = (task) => ({ session_id: task.sessionId, task_id: task.id });

/** @param {Task} task */
const reading = (task) => async () => (await call("get", TASK, at(task))).task;

/** @param {Task} task */
const blockedBecause = ({ blockers }) =>
  blockers.length > 0 && withTitles(`This task ${blockers[0].message}`);

/**
 * A form whose answer is about the task as it shows it, and is held back if that has changed.
 * @param {Task} task
 * @param {string} title
 * @param {string} confirm
 * @param {object} form
 * @param {(history: Wire["TaskHistory"]) => View} form.fields
 * @param {(values: Record<string, string>, latest: Task) => Promise<unknown>} form.save
 */
const openJudgement = (task, title, confirm, { fields, save }) =>
  openEditor({
    title,
    confirm,
    read: () => call("get", TASK, at(task)),
    restsOn: (history) => history.task.version,
    fields: (history) => [historyView(history, true), fields(history)],
    save: (values, history) => save(values, history.task),
  });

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
  /** @param {Wire["Moving"]["move"]} move @param {Task} from @param {string} [evidence] */
  const move = (move, from = task, evidence = "") =>
    call("post", `${TASK}/move`, at(task), {
      move,
      expectedVersion: from.version,
      evidence: evidence || null,
    });
  const finish = () =>
    openJudgement(task, "Hand in for review", "Hand in", {
      fields: ({ evidence }) =>
        field("Evidence", "evidence", {
          rows: 3,
          required: !evidence.length,
          maxlength: 4096,
          hint: "What you checked.",
        }),
      save: ({ evidence }, latest) => move("finish", latest, evidence),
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
    task.status === "pending" && {
      label: "Start",
      icon: "play",
      unless: blockedBecause(task),
      run: () => move("start"),
    },
    workable && {
      label: "Finish",
      icon: "check",
      unless: blockedBecause(task),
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
    ...changes.map(
      (action) => action && { ...action, needs, unless: closedBecause(session) || action.unless },
    ),
  ];
}

/** The answers to a task that waits for its review or its checkpoint. @param {Task} task @returns {Action[]} */
export function verdicts(task) {
  if (task.status !== "in_review" && task.status !== "at_checkpoint") return [];
  const stage = task.status === "in_review" ? "review" : "checkpoint";
  const needs = stage === "review" ? "work.review" : "work.approve";
  const judging = (/** @type {boolean} */ accept, /** @type {string} */ verb) => () =>
    openJudgement(task, `${verb} at its ${stage}`, verb, {
      fields: () => reasonField(),
      save: ({ reason }, { version }) =>
        call("post", `${TASK}/${stage}`, at(task), { accept, reason, expectedVersion: version }),
    });
  const own = stage === "review" && task.submittedBy === user().data?.id;
  const unless =
    shutBecause(sessionById(task.sessionId)) ||
    (own && "You handed this in, so somebody else must review it");
  return [
    { label: "Send back…", icon: "reply", needs, unless, run: judging(false, "Send back") },
    {
      label: "Accept…",
      icon: "check",
      needs,
      unless: unless || blockedBecause(task),
      run: judging(true, "Accept"),
    },
  ];
}

/** @param {Task} task @returns {Action} */
export const reconciling = (task) => ({
  label: "End the pause…",
  icon: "play",
  needs: "work.assign",
  unless: shutBecause(sessionById(task.sessionId)),
  run: () =>
    openJudgement(task, "End the pause", "End the pause", {
      fields: () => reasonField("Why the task, as it now stands, fits the changed plan."),
      save: ({ reason }, { version }) =>
        call("post", `${TASK}/reconcile`, at(task), { reason, expectedVersion: version }),
    }),
});

/** @param {Task} task */
export function showTask(task) {
  const body = () => {
    const actions = verdicts(historyOf(task).data?.task ?? task);
    return [
      h("div.dialog-body", { tabindex: 0 }, taskAccount(task)),
      actions.length > 0 && h("footer", null, actions.map(button)),
    ];
  };
  openDialog({ title: "Task", wide: true, body });
}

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
  const open = work(sessionId).data?.missions.filter(({ status }) =>
    ["proposed", "approved"].includes(status),
  );
  /** @type {[string, string][]} */
  const missions = open?.map(({ id, title }) => [id, title]) ?? [];
  return [
    field("Task", "text", { rows: 2, required: true, maxlength: 4096 }),
    field("Criteria", "criteria", {
      rows: 2,
      hint: "What must be true once it is done. One a line.",
    }),
    !!work(sessionId).data?.missions.length &&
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
