// Agents: a provider, and what it is launched with. One can be a member of many projects.

import { call } from "../host/http.js";
import { agents, presets } from "../host/records.js";
import { button, menu } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { confirmFirst, field, linesOf, openForm } from "../ui/forms.js";
import { avatar, badge, empty, loaded } from "../ui/parts.js";
import { sheet } from "./shell.js";

const AGENT = "/v1/mesh/agents/{name}";
const APPROVALS = {
  ask: "Asks before it acts",
  reads: "Reads freely, and asks for the rest",
  edits: "Edits its own folders, and asks for the rest",
  all: "Acts without asking",
  none: "Is denied what needs approval",
};

/** @param {string} [provider] @returns {import("../ui/controls.js").Action} */
export const addAgent = (provider) => ({
  label: "Add agent",
  icon: "plus",
  needs: "agents.manage",
  run: () =>
    openForm({
      title: "Add an agent",
      confirm: "Add agent",
      fields: () => agentFields({ provider }),
      submit: createAgent,
    }),
});

/** @returns {import("./shell.js").Page} */
export function agentsPage() {
  const add = button({ ...addAgent(), look: "primary" });
  const body = loaded(agents(), ({ agents: all }) =>
    all.length
      ? sheet(h("ul.card.list", null, all.map(agentRow)))
      : empty(
          "agent",
          "No agents yet",
          "An agent is a provider with its own model and instructions. Invite it to any session.",
          add,
        ),
  );
  return { title: "Agents", actions: !!agents().data?.agents.length && add, body };
}

/** @param {Wire["Profile"]} agent */
function agentRow(agent) {
  const { name, enabled = true, adapterSettings: settings } = agent;
  const needs = "agents.manage";
  const provider = presets().data?.presets.find(({ id }) => id === agent.provider);
  const edit = () =>
    openForm({
      title: `Edit ${name}`,
      confirm: "Save",
      fields: () => agentFields(agent),
      submit: (values, { touched }) => {
        const edited = (/** @type {object} */ all) =>
          Object.fromEntries(Object.entries(all).filter(([name]) => touched.has(name)));
        return save(agent, edited(programIn(values)), edited(settingsIn(values)));
      },
    });
  const remove = () =>
    confirmFirst(
      `Delete ${name}?`,
      "Its members can't be launched after this.",
      "Delete agent",
      () => call("delete", AGENT, { name }),
    );
  const details = [
    provider?.label ?? agent.provider,
    settings?.model,
    settings?.reasoningEffort && `${settings.reasoningEffort} effort`,
    provider?.capabilities?.approvals && APPROVALS[settings?.approvals ?? "ask"],
  ];
  return h(
    "li",
    { key: name },
    avatar(name),
    h(
      "div.grow",
      null,
      h("strong", null, name),
      h("p.muted", null, details.filter(Boolean).join(" · ")),
    ),
    !enabled && badge("Disabled"),
    provider && !provider.installed && !agent.command && badge("Not installed", "warn"),
    menu(`agent-${name}`, `Actions for ${name}`, [
      { label: "Edit", icon: "edit", needs, run: edit },
      enabled
        ? {
            label: "Disable",
            icon: "pause",
            needs,
            run: () => call("post", `${AGENT}/disable`, { name }),
          }
        : {
            label: "Enable",
            icon: "play",
            needs,
            run: () => call("post", `${AGENT}/enable`, { name }),
          },
      { label: "Delete", icon: "trash", look: "danger", needs, run: remove },
    ]),
  );
}

/** @param {Partial<Wire["Profile"]>} agent */
export const agentFields = (agent) => loaded(presets(), (data) => fieldsOf(agent, data.presets));

/** @param {Partial<Wire["Profile"]>} agent @param {Wire["Preset"][]} known */
function fieldsOf({ name, provider, command, args, env, adapterSettings: settings }, known) {
  const found = known.toSorted((a, b) => +b.installed - +a.installed);
  /** @type {[string, string][]} */
  const providers = found.map(({ id, label, installed, command }) => [
    id,
    installed || !command ? label : `${label} (not installed)`,
  ]);
  const variables = Object.entries(env ?? {}).map(([key, value]) =>
    value === null ? key : `${key}=${value}`,
  );
  return [
    !name &&
      field("Name", "name", {
        required: true,
        maxlength: 128,
        placeholder: "ada",
        hint: "You mention it by this name.",
      }),
    field("Provider", "provider", { options: providers, value: provider, required: true }),
    h(
      "div.pair",
      null,
      field("Model", "model", { value: settings?.model, placeholder: "Default" }),
      field("Effort", "reasoningEffort", {
        value: settings?.reasoningEffort,
        placeholder: "low, high…",
      }),
    ),
    field("Approvals", "approvals", {
      options: Object.entries(APPROVALS),
      value: settings?.approvals ?? "ask",
    }),
    field("Instructions", "instructions", {
      rows: 3,
      value: settings?.instructions,
      placeholder: "Who it is, and how it should work",
    }),
    h(
      "details",
      null,
      h("summary", null, "Program and environment"),
      field("Program", "command", {
        value: command,
        hint: "It replaces the provider's own. Terminal and ACP agents need one.",
      }),
      field("Arguments", "args", { rows: 2, value: args?.join("\n"), hint: "One a line." }),
      field("Environment", "env", {
        rows: 2,
        value: variables.join("\n"),
        hint: "One NAME=VALUE a line. A bare NAME passes on the host's value.",
      }),
    ),
  ];
}

/** @param {Record<string, string>} values */
export async function createAgent(values) {
  const { name, provider } = values;
  const { agents: all } = await call("get", "/v1/mesh/agents", {});
  if (all.some((agent) => agent.name === name))
    throw new Error(`There is an agent named ${name} already.`);
  await save({ name, provider }, programIn(values), settingsIn(values));
}

/** @param {Record<string, string>} values */
function programIn({ provider, command, args, env }) {
  const variables = linesOf(env)
    .map((line) => line.split(/=(.*)/))
    .map(([key, value]) => [key.trim(), value ?? null]);
  return {
    provider,
    command: command || undefined,
    args: linesOf(args),
    env: Object.fromEntries(variables),
  };
}

/** @param {Record<string, string>} values */
const settingsIn = ({ model, reasoningEffort, instructions, approvals }) => ({
  model: model || undefined,
  reasoningEffort: reasoningEffort || undefined,
  instructions: instructions || undefined,
  approvals: /** @type {keyof typeof APPROVALS} */ (approvals),
});

/** @param {Wire["Profile"]} before @param {Partial<Wire["Profile"]>} changes @param {Wire["Profile"]["adapterSettings"]} settings */
function save(before, changes, settings) {
  const adapterSettings = { ...before.adapterSettings, ...settings };
  const agent = { ...before, ...changes, adapterSettings };
  return call("put", AGENT, { name: before.name }, { agent });
}
