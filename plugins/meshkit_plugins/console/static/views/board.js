// The Kanban plugin's board. The plugin says what blocks a card; this only shows it.

import { call } from "../host/http.js";
import { read } from "../host/queries.js";
import { roster, sessionById } from "../host/records.js";
import { titleFor, withTitles } from "../host/titles.js";
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { field, openEditor, openForm } from "../ui/forms.js";
import { avatar, badge, loaded, notice } from "../ui/parts.js";
import { place } from "../ui/places.js";
import { label } from "../ui/words.js";
import { attachmentChip } from "./session/attachments.js";
import { shutBecause } from "./session/closed.js";

/** @typedef {Wire["KanbanTask"]} Task */

const TASKS = "/v1/atoms/workplace-experiences/kanban/api/tasks";
/** @type {Task["stage"][]} */
const STAGES = ["product_design", "tech_design", "implementation", "verify", "completed"];
const RUNS = {
  idle: null,
  running: badge("Running", "accent"),
  completed: badge("Ran", "good"),
  failed: badge("Failed", "bad"),
};
const needs = "plan.change";

/** A host may leave the plugin out. @param {string} projectId */
export const hasBoard = (projectId) => read(TASKS, { projectId }).error?.status !== 404;

/** @param {Wire["Project"]} project */
export function boardView(project) {
  return loaded(read(TASKS, { projectId: project.id }), ({ tasks }) => {
    const lane = (/** @type {Task["stage"]} */ stage, /** @type {number} */ index) => {
      const cards = tasks.filter((task) => task.stage === stage);
      return h(
        "section.lane",
        { "aria-label": label(stage) },
        h("h2", null, label(stage), h("span.muted", null, cards.length)),
        cards.map((task) => card(project, task, STAGES[index + 1])),
        index === 0 &&
          button({
            label: "New card",
            icon: "plus",
            look: "quiet",
            needs,
            unless: shutBecause(project),
            run: () => newCard(project.id),
          }),
      );
    };
    return h("div.board", { tabindex: 0 }, STAGES.map(lane));
  });
}

/** @param {Wire["Project"]} project @param {Task} task @param {Task["stage"] | undefined} destination */
function card(project, task, destination) {
  const at = { projectId: project.id, taskId: task.id, expectedVersion: task.version };
  const host = task.host && titleFor(task.host);
  const unless = shutBecause(sessionById(task.sessionId));
  // A missing host and a run under way show by themselves.
  const blocker =
    task.run === "completed"
      ? task.moveBlocker
      : host && task.run !== "running" && task.startBlocker;
  const reason = task.failure ?? (destination && blocker);
  const steps = destination && [
    !task.startBlocker &&
      button({
        label: task.run === "idle" ? "Start" : "Run again",
        icon: "play",
        look: "small",
        needs,
        unless,
        run: () => call("post", `${TASKS}/start`, {}, at),
      }),
    !task.moveBlocker &&
      button({
        label: "Move on",
        look: "primary small",
        needs,
        unless,
        run: () => call("post", `${TASKS}/move`, {}, { ...at, destination }),
      }),
    button({
      label: host ? "Change host" : "Assign a host",
      look: host ? "quiet small" : "small",
      needs,
      unless: unless || (task.run === "running" && "This stage is running"),
      run: () => chooseHost(project, task),
    }),
  ];
  return h(
    "article.card.task",
    { key: task.id },
    h("a", { href: place("sessions", task.sessionId) }, task.title),
    host && h("div.row", null, avatar(host), h("span.grow.clip", null, host), RUNS[task.run]),
    Object.values(task.documents).map((file) => attachmentChip(task.sessionId, file)),
    reason && h("div", { title: withTitles(reason) }, notice("warn", withFileNames(reason))),
    steps && h("div.row", null, steps),
  );
}

/** A card has no room for a whole path. @param {string} text */
const withFileNames = (text) => text.replace(/ \/\S*\/(\S+)/g, " `$1`");

/** @param {string} projectId */
function newCard(projectId) {
  openForm({
    title: "New card",
    confirm: "Add card",
    fields: () =>
      field("Title", "title", {
        required: true,
        maxlength: 1000,
        hint: "It gets a session of its own.",
      }),
    submit: ({ title }, { key }) =>
      call("post", `${TASKS}/create`, {}, { projectId, title, idempotencyKey: key }),
  });
}

/** @param {Wire["Project"]} project @param {Task} task */
function chooseHost(project, task) {
  /** @param {Wire["ProjectMember"][]} members */
  const choice = (members) => {
    const unused = project.memberTemplates.filter(
      ({ id }) => !members.some((member) => member.profileId === id),
    );
    /** @type {[string, string][]} */
    const options = [...members, ...unused].map((one) => [
      one.id,
      one.displayName ?? ("name" in one ? one.name : one.id),
    ]);
    const hint = options.length
      ? "The host does each stage, and publishes its documents."
      : "First add an agent to one of this project's sessions.";
    return field("Host", "templateId", {
      options: [["", "Choose one"], ...options],
      hint,
      required: true,
    });
  };
  const latest = async () => {
    const { tasks } = await call("get", TASKS, { projectId: project.id });
    return tasks.find(({ id }) => id === task.id) ?? task;
  };
  return openEditor({
    title: `Who hosts ${task.title}?`,
    confirm: "Assign",
    read: latest,
    shown: ({ host }) => ({ templateId: host ?? "" }),
    // A member takes its template's place, so what was chosen before they came would be lost.
    fields: () =>
      loaded(roster(project.id), (all) => choice(all.registrations.map(({ member }) => member))),
    save: ({ templateId }, { version }) =>
      call(
        "post",
        `${TASKS}/members`,
        {},
        {
          projectId: project.id,
          taskId: task.id,
          templateId,
          role: "host",
          expectedVersion: version,
        },
      ),
  });
}
