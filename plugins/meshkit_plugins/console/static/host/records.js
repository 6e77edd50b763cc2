// The reads that several views share. Each is one request, however many ask for it.

import { read } from "./queries.js";

const ALL = { limit: 1000 };

export const projects = () => read("/v1/workplace/projects", ALL);
export const sessions = () => read("/v1/sessions", ALL);
export const agents = () => read("/v1/mesh/agents", {});
export const presets = () => read("/v1/mesh/agents/presets", {}, "once");
export const inbox = () => read("/v1/inbox", {}, "even-hidden");

/** @param {string} id */
export const session = (id) => read("/v1/sessions/{session_id}", { session_id: id });

/** @param {string} id */
export const status = (id) => read("/v1/sessions/{session_id}/status", { session_id: id });

/** @param {string} id A project's. */
export const roster = (id) => read("/v1/projects/{project_id}/members", { project_id: id });

/** @param {string | null | undefined} id */
export const projectById = (id) => projects().data?.projects.find((one) => one.id === id);

/** @param {string} id */
export const sessionById = (id) => sessions().data?.sessions.find((one) => one.id === id);

/** @param {string | null | undefined} projectId @param {string | null | undefined} id */
export const memberName = (projectId, id) =>
  projectId && id
    ? roster(projectId).data?.registrations.find(({ member }) => member.id === id)?.member
        .displayName
    : undefined;

/** @param {string} id A session's. */
export const launches = (id) => read("/v1/sessions/{session_id}/launches", { session_id: id });

/** @param {string} id A session's. */
export const work = (id) => read("/v1/sessions/{session_id}/work", { session_id: id });

/** A member's name, or else the id itself, such as `operator`. @param {string | null | undefined} projectId @param {string} id */
export const actorName = (projectId, id) => memberName(projectId, id) ?? id;
