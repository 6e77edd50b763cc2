// Creating, ordering, archiving and deleting projects and sessions.

import { call, unchanged } from "../host/http.js";
import { toast } from "../ui/controls.js";
import { confirmFirst, field, openEditor, openForm } from "../ui/forms.js";
import { go, place, segments } from "../ui/places.js";
import { titleOf } from "../ui/words.js";

/** @typedef {import("../ui/controls.js").Action} Action */

const PROJECT = "/v1/workplace/projects/{project_id}";
const SESSION = "/v1/sessions/{session_id}";

/** @param {string} hint */
const nameAndFolder = (hint) => [
  field("Name", "title", { required: true, maxlength: 1000 }),
  field("Folder", "cwd", { hint, placeholder: "/path/to/repository" }),
];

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
        const project = { title, cwd: cwd || undefined };
        const { projectId } = await call("post", "/v1/workplace/projects", {}, project, key);
        await createSession(projectId, { title: "General" }, key);
      },
    }),
};

/** @param {string} project_id @returns {Action} */
export const newSession = (project_id) => ({
  label: "New session",
  icon: "plus",
  needs: "sessions.create",
  run: () =>
    openForm({
      title: "New session",
      confirm: "Create session",
      fields: () => nameAndFolder(SESSION_FOLDER),
      submit: ({ title, cwd }, { key }) =>
        createSession(project_id, { title, cwd: cwd || undefined }, key),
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
    await call("delete", PROJECT, params);
    go(place());
  };
  const warning =
    "Its sessions, members and memory are removed for good. Its folder is left alone.";
  /** @type {(Action | false)[]} */
  const actions = [
    newSession(project.id),
    at > 0 && { label: "Move up", icon: "up", needs, run: moveBefore(at - 1) },
    at < order.length - 1 && { label: "Move down", icon: "down", needs, run: moveBefore(at + 2) },
    ...changes(project, needs, PROJECT_FOLDER, {
      read: async () => (await call("get", PROJECT, params)).project,
      patch: (change, version) => call("patch", PROJECT, params, change, version),
    }),
    deletion(needs, () =>
      confirmFirst(`Delete ${titleOf(project)}?`, warning, "Delete project", remove),
    ),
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
      go(session.projectId ? place("projects", session.projectId) : place());
  };
  const warning = "Its runtimes stop, and its messages and plan are removed.";
  return [
    ...changes(session, "session.manage", SESSION_FOLDER, {
      read: async () => (await call("get", SESSION, params)).session,
      patch: (change, version) => call("patch", SESSION, params, change, version),
    }),
    deletion("session.manage", () =>
      confirmFirst(`Delete ${titleOf(session)}?`, warning, "Delete session", remove),
    ),
  ];
}

/**
 * @param {Wire["Project"] | Wire["Session"]} record
 * @param {Permission} needs
 * @param {string} folderHint
 * @param {object} routes
 * @param {() => Promise<Wire["Project"] | Wire["Session"]>} routes.read
 * @param {(change: Wire["SessionChange"], version?: Record<string, string>) => Promise<unknown>} routes.patch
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
      save: ({ title, cwd }, latest, edited) =>
        patch(edited({ title, cwd: cwd || null }), unchanged(latest)),
    });
  const { archived } = record;
  return [
    { label: "Edit", icon: "edit", needs, run: edit },
    {
      label: archived ? "Reopen" : "Archive",
      icon: "archive",
      needs,
      run: () => patch({ archived: !archived }),
    },
  ];
}

/** @param {Permission} needs @param {() => unknown} run @returns {Action} */
const deletion = (needs, run) => ({ label: "Delete", icon: "trash", look: "danger", needs, run });
