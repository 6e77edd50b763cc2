// Creating, ordering, archiving and deleting projects and sessions.

import { call, idempotencyKey } from "../host/http.js";
import { toast } from "../ui/controls.js";
import { confirmFirst, field, openForm } from "../ui/dialogs.js";
import { go, place, segments } from "../ui/places.js";
import { titleOf } from "../ui/words.js";

/** @typedef {import("../ui/controls.js").Action} Action */

const PROJECT = "/v1/workplace/projects/{project_id}";
const SESSION = "/v1/sessions/{session_id}";

/** @param {string} [value] */
const titleField = (value) => field("Name", "title", { value, required: true, maxlength: 1000 });

/** @param {string} hint @param {string | null} [value] */
const folderField = (hint, value) =>
  field("Folder", "cwd", {
    hint,
    value,
    placeholder: "/path/to/repository",
    pattern: "/.*",
    title: "An absolute path",
  });

const PROJECT_FOLDER = "Optional. Where its agents work, as a path on the host's machine.";
const SESSION_FOLDER = "Optional. It replaces the project's folder for this session.";

/** @type {Action} */
export const newProject = {
  label: "New project",
  icon: "plus",
  needs: "projects.manage",
  run() {
    const key = idempotencyKey();
    openForm({
      title: "New project",
      confirm: "Create project",
      fields: () => [titleField(), folderField(PROJECT_FOLDER)],
      async submit({ title, cwd }) {
        const { projectId } = await call(
          "post",
          "/v1/workplace/projects",
          {},
          { title, cwd: cwd || undefined },
          key,
        );
        await createSession(projectId, { title: "General" });
      },
    });
  },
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
      fields: () => [titleField(), folderField(SESSION_FOLDER)],
      submit: ({ title, cwd }) => createSession(project_id, { title, cwd: cwd || undefined }),
    }),
});

/** @param {string} project_id @param {Wire["NewSession"]} session */
async function createSession(project_id, session) {
  const { sessionId } = await call(
    "post",
    "/v1/projects/{project_id}/sessions",
    { project_id },
    session,
  );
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
    ...changes(project, needs, PROJECT_FOLDER, (change) => call("patch", PROJECT, params, change)),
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
    ...changes(session, "session.manage", SESSION_FOLDER, (change) =>
      call("patch", SESSION, params, change),
    ),
    deletion("session.manage", () =>
      confirmFirst(`Delete ${titleOf(session)}?`, warning, "Delete session", remove),
    ),
  ];
}

/**
 * @param {Wire["Project"] | Wire["Session"]} record
 * @param {Permission} needs
 * @param {string} folderHint
 * @param {(change: Wire["SessionChange"]) => Promise<unknown>} patch
 * @returns {Action[]}
 */
function changes(record, needs, folderHint, patch) {
  const edit = () =>
    openForm({
      title: `Edit ${titleOf(record)}`,
      confirm: "Save",
      fields: () => [titleField(record.title), folderField(folderHint, record.cwd)],
      submit: ({ title, cwd }, _, edited) => patch(edited({ title, cwd: cwd || null })),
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
