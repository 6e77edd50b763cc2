// Resume carries a member's conversation on. Fresh replaces it, and briefs the new one from the plan.

import { call } from "../../host/http.js";
import { launches, sessionById, status } from "../../host/records.js";
import { button, toast } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { checkbox, field, invalid, openEditor } from "../../ui/forms.js";
import { notice } from "../../ui/parts.js";
import { go, runtimePlace, segments } from "../../ui/places.js";
import { local } from "../../ui/state.js";
import { shutBecause } from "./closed.js";

/** @typedef {import("../../ui/controls.js").Action} Action */
/** @typedef {Pick<Wire["MemberStatus"], "id" | "name" | "runtime">} Member */

const WORK = {
  continue: "Continue its assignments",
  select: "Work on selected tasks only",
  abandon: "Abandon its assignments",
};

/** @param {string} session_id @param {Member} member @param {Wire["LaunchRequest"]} request */
async function launch(session_id, { id }, request) {
  const { message, meshSessionId } = await call(
    "post",
    "/v1/sessions/{session_id}/members/{member_id}/launch",
    { session_id, member_id: id },
    request,
  );
  toast(message);
  if (segments()[2] === "runtimes") go(runtimePlace(session_id, meshSessionId));
}

/** @param {string} sessionId @param {Member} member */
const barredBecause = (sessionId, { id, name }) =>
  shutBecause(sessionById(sessionId)) ||
  (status(sessionId).data?.members.find((one) => one.id === id)?.health === "disabled" &&
    `${name} or its agent is disabled`);

/** @param {string} sessionId @param {Member} member @returns {Action} */
export const resuming = (sessionId, member) => ({
  label: member.runtime ? "Resume" : "Launch",
  icon: "play",
  needs: "runtime.launch",
  unless:
    barredBecause(sessionId, member) ||
    (member.runtime?.features.includes("resume") === false &&
      "Its provider can't resume. Start it Fresh"),
  run: () => launch(sessionId, member, {}),
});

/** @param {string} session_id @param {Member} member @returns {Action} */
export function startingFresh(session_id, member) {
  /** @param {Wire["SessionStatus"]} now */
  const fields = ({ tasks }) => {
    const [work, setWork] = local("fresh work", "continue");
    const onchange = (/** @type {{target: HTMLSelectElement}} */ event) =>
      setWork(event.target.value);
    return [
      h(
        "p.muted",
        null,
        "It gets a new conversation with the current configuration, and a brief from the plan. The old conversation stays readable.",
      ),
      field("Unfinished work", "work", { options: Object.entries(WORK), onchange }),
      work === "select" &&
        tasks.map(
          ({ id, text, status }) =>
            ["pending", "in_progress"].includes(status) && checkbox(text, id),
        ),
    ];
  };
  const run = () =>
    openEditor({
      title: `Start ${member.name} fresh`,
      confirm: "Start fresh",
      read: () => call("get", "/v1/sessions/{session_id}/status", { session_id }),
      // A second try after a lost reply would replace the new conversation too.
      restsOn: ({ members }) => members.find(({ id }) => id === member.id)?.runtime?.id,
      fields,
      save({ work, ...ticked }) {
        const tasks = Object.keys(ticked);
        if (work === "select" && !tasks.length) throw invalid({ work: "Tick at least one task." });
        return launch(session_id, member, {
          fresh: true,
          work: /** @type {keyof typeof WORK} */ (work),
          tasks,
        });
      },
    });
  const unless = barredBecause(session_id, member);
  return { label: "Fresh…", icon: "spark", needs: "runtime.launch", unless, run };
}

/** Says that a runtime's configuration has changed since its launch. @param {string} sessionId @param {string} [runtimeId] */
export function mismatchNotice(sessionId, runtimeId) {
  const found = launches(sessionId).data?.launches.find(({ runtime }) => runtime.id === runtimeId);
  if (!found?.mismatch) return null;
  const { name, runtime, current, mismatch } = found;
  const id = current && runtime.projectMemberId;
  return notice(
    "accent",
    mismatch.message,
    id && button({ ...startingFresh(sessionId, { id, name, runtime }), look: "small" }),
  );
}
