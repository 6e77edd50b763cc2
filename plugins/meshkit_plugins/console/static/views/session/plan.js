// A session's plan: its missions, and its tasks as a board.

import { work } from "../../host/records.js";
import { titleFor } from "../../host/titles.js";
import { button, menu } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { avatar, badge, empty, loaded, notice } from "../../ui/parts.js";
import { label } from "../../ui/words.js";
import { missionsView, newMission } from "./missions.js";
import { newTask, showTask, taskActions } from "./tasks.js";

/** @typedef {Wire["Task"]} Task */

/** @type {Record<string, Task["status"][]>} */
const LANES = {
  Pending: ["pending"],
  "In progress": ["in_progress"],
  "To be accepted": ["in_review", "at_checkpoint"],
  Done: ["completed", "cancelled"],
};

/** @param {Wire["Session"]} session */
export function planView(session) {
  return loaded(work(session.id), (plan) => {
    const { tasks, missions, decisions } = plan;
    if (!tasks.length && !missions.length && !decisions.length) {
      return empty(
        "plan",
        "No tasks yet",
        "Members keep their tasks here, and so can you. A mission gives several tasks one goal.",
        button({ ...newTask(session), look: "primary" }),
        button(newMission(session)),
      );
    }
    const lanes = Object.entries(LANES).map(([name, states], index) => {
      const own = tasks.filter(({ status }) => states.includes(status));
      return h(
        "section.lane",
        { "aria-label": name },
        h("h2", null, name, h("span.muted", null, own.length)),
        own.map((task) => card(session, task, missions, states.length > 1)),
        index === 0 && button({ ...newTask(session), look: "quiet" }),
      );
    });
    return h("div.plan", null, missionsView(session, plan), h("div.board", { tabindex: 0 }, lanes));
  });
}

/** @param {Wire["Session"]} session @param {Task} task @param {Wire["Mission"][]} missions @param {boolean} withStatus */
function card(session, task, missions, withStatus) {
  const assignee = task.assigneeId && titleFor(task.assigneeId);
  const mission = missions.find(({ id }) => id === task.missionId);
  const tone = task.status === "completed" ? "good" : task.status === "cancelled" ? "" : "warn";
  const proposed = !task.assignment && !withStatus && " (proposed)";
  const open = { type: "button", onclick: () => showTask(task) };
  return h(
    "article.card.task",
    { key: task.id },
    h(
      "header",
      null,
      h("button.grow.verbatim", open, task.text),
      menu(task.id, `Actions for ${task.text.slice(0, 60)}`, taskActions(session, task)),
    ),
    mission && h("small.clip", null, mission.title),
    task.blockers.map(({ message }) => notice("warn", `It ${message}`)),
    h(
      "div.row",
      null,
      assignee
        ? [avatar(assignee), h("span.grow.clip", null, assignee, proposed)]
        : h("span.grow.muted", null, "Unassigned"),
      withStatus && badge(label(task.status), tone),
    ),
  );
}
