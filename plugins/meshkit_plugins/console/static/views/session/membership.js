// Changing who is in a session.

import { about, call, unchanged } from "../../host/http.js";
import { agents, roster, status } from "../../host/records.js";
import { confirmFirst, field, openEditor, openForm } from "../../ui/forms.js";
import { skeleton } from "../../ui/parts.js";
import { local } from "../../ui/state.js";
import { count } from "../../ui/words.js";
import { agentFields, createAgent } from "../agent-form.js";
import { takenBecause } from "../runtime/control.js";
import { closedBecause, foreignBecause } from "./closed.js";
import { resuming, startingFresh } from "./launching.js";

/** @typedef {import("../../ui/controls.js").Action} Action */

const MEMBERS = "/v1/sessions/{session_id}/members";
const MEMBER = "/v1/projects/{project_id}/members/{member_id}";
/** @type {Record<Wire["RoleBody"]["role"], string>} */
const ROLES = {
  viewer: "Viewer: reads, and changes nothing",
  contributor: "Contributor: does the work",
  reviewer: "Reviewer: accepts or rejects others' work",
  coordinator: "Coordinator: plans and assigns",
  owner: "Owner: may do all of these",
};

/** @param {Wire["Session"]} session @returns {Action} */
export function addMember(session) {
  const params = { session_id: session.id };
  const fields = () => {
    const [known, present] = [agents().data?.agents, status(session.id).data?.members];
    const registered = roster(session.projectId ?? "").data?.registrations;
    const [chosen, choose] = local("invitee", "");
    if (!known || !present || !registered) return skeleton();
    const absent = registered.filter(
      ({ member }) => member.lifecycle === "enabled" && !present.some(({ id }) => id === member.id),
    );
    const strangers = known.filter(
      ({ name, enabled }) => enabled && !registered.some(({ agentName }) => agentName === name),
    );
    const options = /** @type {[string, string][]} */ ([
      ...absent.map(({ member }) => [
        `member:${member.id}`,
        `${member.displayName} (in this project)`,
      ]),
      ...strangers.map(({ name, provider }) => [`agent:${name}`, `${name} (${provider})`]),
      ["new", "A new agent…"],
    ]);
    const onchange = (/** @type {{target: HTMLSelectElement}} */ event) =>
      choose(event.target.value);
    return [
      options.length > 1 && field("Who", "who", { options, onchange }),
      (chosen || options[0][0]) === "new" && agentFields(),
    ];
  };
  /** @param {Record<string, string>} values @param {{key: string}} sending */
  const submit = async (values, { key }) => {
    const [kind, id] = (values.who ?? "new").split(":");
    if (kind === "member")
      return call("put", `${MEMBERS}/{member_id}`, { ...params, member_id: id });
    if (kind === "new") await createAgent(values, key);
    return call("post", MEMBERS, params, { name: id ?? values.name }, key);
  };
  const run = () =>
    openForm({ title: "Add an agent to this session", confirm: "Add to session", fields, submit });
  return {
    label: "Add",
    icon: "plus",
    needs: "members.manage",
    unless: closedBecause(session),
    run,
  };
}

/** @param {string} project_id @param {Pick<Wire["MemberStatus"], "id" | "name">} member @returns {Action} */
export const changeRole = (project_id, { id, name }) => ({
  label: "Change role",
  icon: "audit",
  needs: "projects.manage",
  run: () =>
    openEditor({
      title: `The role of ${name}`,
      confirm: "Save",
      read: () => call("get", MEMBER, { project_id, member_id: id }),
      shown: ({ role }) => ({ role }),
      fields: () =>
        field("Role", "role", {
          options: Object.entries(ROLES),
          hint: "It holds in every session of this project.",
        }),
      save: ({ role }, { member }) =>
        call(
          "put",
          `${MEMBER}/role`,
          { project_id, member_id: id },
          { role: /** @type {keyof typeof ROLES} */ (role) },
          unchanged(member),
        ),
    }),
});

/** @param {Wire["MeshSession"]} runtime @returns {Action} */
export function stopping(runtime) {
  const queued = runtime.activity.queuedTurnCount;
  const stop = () => call("post", "/v1/mesh/sessions/{runtime_id}/stop", about(runtime));
  const loss = `${count(queued, "queued prompt")} will never be sent. The runtime's view keeps the text.`;
  const run = () => (queued ? confirmFirst("Stop this runtime?", loss, "Stop", stop) : stop());
  return { label: "Stop", icon: "stop", needs: "runtime.control", run };
}

/** @param {Wire["Session"]} session @param {Wire["MemberStatus"]} member @returns {(Action | false)[]} */
export function memberActions(session, member) {
  const { id, name, runtime } = member;
  const alive = !!runtime && !runtime.lifecycle.termination;
  const remove = () =>
    confirmFirst(
      `Remove ${name}?`,
      "Its runtime stops. It stays in the project, and you can add it again.",
      "Remove",
      () => call("delete", `${MEMBERS}/{member_id}`, { session_id: session.id, member_id: id }),
    );
  return [
    !alive && resuming(session.id, member),
    !!runtime && startingFresh(session.id, member),
    alive && { ...stopping(runtime), unless: takenBecause(runtime) },
    changeRole(session.projectId ?? "", member),
    {
      label: "Remove",
      icon: "trash",
      look: "danger",
      needs: "members.manage",
      unless: foreignBecause(session),
      run: remove,
    },
  ];
}
