// The reads that several views share. Each is one request, however many ask for it.

import { call } from "./http.js";
import { query, read } from "./queries.js";

const limit = 1000;

/**
 * Every page of a list.
 * @template {{id: string}} T
 * @param {(offset: number) => Promise<T[]>} page
 */
async function whole(page) {
  /** A record that is added meanwhile moves one onto the next page too. @type {Map<string, T>} */
  const found = new Map();
  for (let offset = 0; ; offset += limit) {
    const some = await page(offset);
    for (const one of some) found.set(one.id, one);
    if (some.length < limit) return [...found.values()];
  }
}

export const projects = () =>
  query("projects", async () => ({
    projects: await whole(
      async (offset) => (await call("get", "/v1/workplace/projects", { limit, offset })).projects,
    ),
  }));
export const sessions = () =>
  query("sessions", async () => ({
    sessions: await whole(
      async (offset) => (await call("get", "/v1/sessions", { limit, offset })).sessions,
    ),
  }));
export const liveRuntimes = () => read("/v1/mesh/runtimes", { limit });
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

/** A check takes seconds, and several at once would use up the browser's connections. @type {Promise<unknown>} */
let lastCheck = Promise.resolve();

/** Whether an agent's program runs and is signed in. Asking starts it, so only a change asks again. @param {Wire["Profile"]} agent */
export const programCheck = ({ name, provider, command, args, env }) =>
  query(
    `program ${JSON.stringify([name, provider, command, args, env])}`,
    () => {
      const check = lastCheck.then(() =>
        call("get", "/v1/mesh/agents/{name}/auth/status", { name }),
      );
      lastCheck = check.catch(() => {});
      return check;
    },
    "once",
  );
