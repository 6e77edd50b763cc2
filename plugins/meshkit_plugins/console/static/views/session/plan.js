// A session's plan, as a board.

import { call, idempotencyKey } from "../../host/http.js";
import { read } from "../../host/queries.js";
import { memberName, status } from "../../host/records.js";
import { button, menu } from "../../ui/controls.js";
import { confirmFirst, field, openForm } from "../../ui/dialogs.js";
import { h } from "../../ui/dom.js";
import { avatar, empty, loaded } from "../../ui/parts.js";
import { label } from "../../ui/words.js";

/** @typedef {Wire["Todo"]} Task */

const PLAN = "/v1/sessions/{session_id}/plan";
/** @type {Task["status"][]} */
const STATUSES = ["pending", "in_progress", "completed"];
const needs = "plan.change";

/** @param {Wire["Session"]} session */
export function planView(session) {
  const add = {
    label: "New task",
    icon: /** @type {const} */ ("plus"),
    run: () => newTask(session.id),
  };
  return loaded(read(PLAN, { session_id: session.id }), ({ plan: { todos } }) => {
    if (!todos.length)
      return empty(
        "plan",
        "No tasks yet",
        "Members keep their tasks here, and so can you.",
        button({ ...add, needs, look: "primary" }),
      );
    const lane = (/** @type {Task["status"]} */ state) => {
      const tasks = todos.filter((task) => task.status === state);
      return h(
        "section.lane.plan-lane",
        { "aria-label": label(state) },
        h("h2", null, label(state), h("span.muted", null, tasks.length)),
        tasks.map((task) => card(session, task)),
        state === "pending" && button({ ...add, needs, look: "quiet" }),
      );
    };
    return h("div.board", { tabindex: 0 }, STATUSES.map(lane));
  });
}

/** @param {Wire["Session"]} session @param {Task} task */
function card(session, task) {
  const assignee = memberName(session.projectId, task.assigneeProjectMemberId);
  const [route, params] = /** @type {const} */ ([
    `${PLAN}/todos/{todo_id}`,
    { session_id: session.id, todo_id: task.id },
  ]);
  const versioned = () => ({ requestId: idempotencyKey(), expectedVersion: task.version });
  const change = (/** @type {Wire["TodoPatch"]} */ patch) =>
    call("patch", route, params, { ...versioned(), patch });
  const edit = () =>
    openForm({
      title: "Edit task",
      confirm: "Save",
      fields: () => taskFields(session.id, task),
      submit: ({ text, assignee }) => change({ text, assigneeProjectMemberId: assignee || null }),
    });
  const remove = () =>
    confirmFirst("Delete this task?", task.text, "Delete task", () =>
      call("delete", route, params, versioned()),
    );
  /** @type {import("../../ui/controls.js").Action[]} */
  const moves = STATUSES.filter((other) => other !== task.status).map((other) => ({
    label: `Mark ${label(other).toLowerCase()}`,
    icon: "chevron",
    needs,
    run: () => change({ status: other }),
  }));
  return h(
    "article.card.task",
    { key: task.id },
    h(
      "header",
      null,
      h("p.grow.verbatim", null, task.text),
      menu(task.id, `Actions for ${task.text.slice(0, 60)}`, [
        ...moves,
        { label: "Edit", icon: "edit", needs, run: edit },
        { label: "Delete", icon: "trash", look: "danger", needs, run: remove },
      ]),
    ),
    h(
      "div.row",
      null,
      assignee ? [avatar(assignee), assignee] : h("span.muted", null, "Unassigned"),
    ),
  );
}

/** @param {string} sessionId @param {Task} [task] */
function taskFields(sessionId, task) {
  const members = status(sessionId).data?.members ?? [];
  const options = /** @type {[string, string][]} */ ([
    ["", "Nobody"],
    ...members.map(({ id, name }) => [id, name]),
  ]);
  return [
    field("Task", "text", { rows: 2, value: task?.text, required: true, maxlength: 4096 }),
    field("Assignee", "assignee", { options, value: task?.assigneeProjectMemberId }),
  ];
}

/** @param {string} session_id */
const newTask = (session_id) =>
  openForm({
    title: "New task",
    confirm: "Add task",
    fields: () => taskFields(session_id),
    submit: ({ text, assignee }) =>
      call(
        "post",
        `${PLAN}/todos`,
        { session_id },
        { requestId: idempotencyKey(), text, assigneeProjectMemberId: assignee || undefined },
      ),
  });
