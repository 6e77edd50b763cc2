// Creating, ordering, archiving and deleting projects and sessions.

import { call, unchanged } from "../host/http.js";
import { refresh } from "../host/queries.js";
import { liveRuntimes, sessionById, sessions } from "../host/records.js";
import { toast } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { confirmFirst, field, invalid, openEditor, openForm } from "../ui/forms.js";
import { notice } from "../ui/parts.js";
import { go, place, segments } from "../ui/places.js";
import { count, titleOf } from "../ui/words.js";
import { shutBecause } from "./session/closed.js";

/** @typedef {import("../ui/controls.js").Action} Action */

const PROJECT = "/v1/workplace/projects/{project_id}";
const SESSION = "/v1/sessions/{session_id}";

/** @param {string} hint */
const nameAndFolder = (hint) => [
  field("Name", "title", { required: true, maxlength: 1000 }),
  field("Folder", "cwd", { hint, placeholder: "/path/to/repository" }),
];

/** The host takes any path, and an agent would fail in it only later. @param {string | undefined} path */
async function existing(path) {
  if (path?.startsWith("/") && !(await call("get", "/v1/console/folder", { path })).exists)
    throw invalid({
      cwd: "The host's machine has no such folder. Create it, or correct the path.",
    });
  return path || undefined;
}

const PROJECT_FOLDER = "Optional. Where its agents work, as a path on the host's machine.";
const SESSION_FOLDER = "Optional. It replaces the project's folder for this session.";

/** @type {Action} */
export const newProject = {
  label: "New project",
  icon: "plus",
  needs: "projects.manage",
  run: () =>
    openForm({
      title: "New project",
      confirm: "Create project",
      fields: () => nameAndFolder(PROJECT_FOLDER),
      async submit({ title, cwd }, { key }) {
        const project = { title, cwd: await existing(cwd) };
        const { projectId } = await call("post", "/v1/workplace/projects", {}, project, key);
        await createSession(projectId, { title: "General" }, key);
      },
    }),
};

/** @param {Wire["Project"]} project @returns {Action} */
export const newSession = (project) => ({
  label: "New session",
  icon: "plus",
  needs: "sessions.create",
  unless: shutBecause(project),
  run: () =>
    openForm({
      title: "New session",
      confirm: "Create session",
      fields: () => nameAndFolder(SESSION_FOLDER),
      submit: async ({ title, cwd }, { key }) =>
        createSession(project.id, { title, cwd: await existing(cwd) }, key),
    }),
});

/** @param {string} project_id @param {Wire["NewSession"]} session @param {string} key */
async function createSession(project_id, session, key) {
  const route = "/v1/projects/{project_id}/sessions";
  const { sessionId } = await call("post", route, { project_id }, session, key);
  go(place("sessions", sessionId));
}

/** @param {Wire["Project"]} project @param {Wire["Project"][]} [order] The projects that it is listed among. */
export function projectActions(project, order = []) {
  const [at, needs] = [order.indexOf(project), /** @type {const} */ ("projects.manage")];
  const params = { project_id: project.id };
  const moveBefore = (/** @type {number} */ index) => () =>
    call(
      "post",
      "/v1/workplace/projects/reorder",
      {},
      { projectId: project.id, beforeProjectId: order[index]?.id },
    );
  const remove = async () => {
    const shown = [segments()[1], sessionById(segments()[1])?.projectId].includes(project.id);
    await call("delete", PROJECT, params);
    if (shown) await leaveFor(place());
  };
  const warning = `Its sessions, members and memory are removed for good. ${fateOfFiles(project)}`;
  /** @type {(Action | false)[]} */
  const actions = [
    newSession(project),
    at > 0 && { label: "Move up", icon: "up", needs, run: moveBefore(at - 1) },
    at < order.length - 1 && { label: "Move down", icon: "down", needs, run: moveBefore(at + 2) },
    ...changes(project, needs, PROJECT_FOLDER, {
      read: async () => (await call("get", PROJECT, params)).project,
      patch: async (change, version) =>
        (await call("patch", PROJECT, params, change, version)).project,
    }),
    deletion(needs, project, "Delete project", warning, remove),
  ];
  return actions;
}

/** @param {Wire["Session"]} session */
export function sessionActions(session) {
  const params = { session_id: session.id };
  const undo = async () => {
    const { undone } = await call("post", `${SESSION}/undo-delete`, params);
    if (!undone) throw new Error("It is too late to undo that.");
  };
  const remove = async () => {
    await call("delete", SESSION, params);
    toast(`Deleted ${titleOf(session)}.`, { action: { label: "Undo", run: undo } });
    if (segments()[1] === session.id)
      await leaveFor(session.projectId ? place("projects", session.projectId) : place());
  };
  const warning = `Its runtimes stop, and its messages and plan are removed. ${session.projectId ? fateOfFiles(session) : ""}`;
  return [
    ...changes(session, "session.manage", SESSION_FOLDER, {
      read: async () => (await call("get", SESSION, params)).session,
      patch: async (change, version) =>
        (await call("patch", SESSION, params, change, version)).session,
    }),
    deletion("session.delete", session, "Delete session", warning, remove),
  ];
}

/**
 * @param {Wire["Project"] | Wire["Session"]} record
 * @param {Permission} needs
 * @param {string} folderHint
 * @param {object} routes
 * @param {() => Promise<Wire["Project"] | Wire["Session"]>} routes.read
 * @param {(change: Wire["SessionChange"], version?: Record<string, string>) => Promise<Wire["Project"] | Wire["Session"]>} routes.patch
 * @returns {Action[]}
 */
function changes(record, needs, folderHint, { read, patch }) {
  const edit = () =>
    openEditor({
      title: `Edit ${titleOf(record)}`,
      confirm: "Save",
      read,
      shown: ({ title, cwd }) => ({ title, cwd: cwd ?? "" }),
      fields: () => nameAndFolder(folderHint),
      async save({ title, cwd }, latest, edited) {
        await existing(edited({ cwd }).cwd);
        const changed = await patch(edited({ title, cwd: cwd || null }), unchanged(latest));
        for (const { message } of changed.needsFresh ?? []) toast(message, { tone: "warn" });
      },
    });
  const archive = () =>
    confirmIfStopping(
      ({ sessionId }) => [sessionId, sessionById(sessionId)?.projectId].includes(record.id),
      `Archive ${titleOf(record)}?`,
      "Archive",
      () => patch({ archived: true }),
    );
  const reopen = () => patch({ archived: false, state: "active" });
  return [
    { label: "Edit", icon: "edit", needs, run: edit },
    record.archived || record.state !== "active"
      ? { label: "Reopen", icon: "archive", needs, run: reopen }
      : { label: "Archive", icon: "archive", needs, run: archive },
  ];
}

/**
 * @param {Permission} needs
 * @param {Wire["Project"] | Wire["Session"]} record
 * @param {string} confirm
 * @param {string} warning
 * @param {() => Promise<unknown>} submit
 * @returns {Action}
 */
function deletion(needs, record, confirm, warning, submit) {
  async function run() {
    const own = sessions().data?.sessions.filter(
      ({ id, projectId, cwd }) => cwd && [id, projectId].includes(record.id),
    );
    const lists = await Promise.all(
      (own ?? []).map(({ id }) =>
        call("get", "/v1/sessions/{session_id}/checkouts", { session_id: id }),
      ),
    );
    const unmerged = lists.flatMap(({ checkouts }) =>
      checkouts.map((one) => one.warning && notice("warn", one.warning)),
    );
    const fields = () => [h("p.muted", null, warning), unmerged];
    openForm({ title: `Delete ${titleOf(record)}?`, confirm, danger: true, fields, submit });
  }
  return { label: "Delete", icon: "trash", look: "danger", needs, run };
}

/** @param {Wire["Project"] | Wire["Session"]} record */
const fateOfFiles = ({ cwd }) =>
  cwd
    ? `${cwd} is left alone, but what its agents keep in the host's own folders is deleted.`
    : "It has no folder of yours, so the files that its agents wrote are deleted with it.";

/** The lists are read first, or the next view could lead back to what is gone. @param {string} href */
async function leaveFor(href) {
  await refresh();
  go(href);
}

/**
 * Asks first if the change would stop runtimes.
 * @param {(runtime: Wire["MeshSession"]) => boolean} stops
 * @param {string} title
 * @param {string} confirm
 * @param {() => Promise<unknown>} change
 */
export function confirmIfStopping(stops, title, confirm, change) {
  const stopped = liveRuntimes().data?.sessions.filter(stops).length;
  if (!stopped) return change();
  return confirmFirst(
    title,
    `This stops ${count(stopped, "runtime")}, and any work under way.`,
    confirm,
    change,
  );
}
