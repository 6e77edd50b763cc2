// The form that adds or edits an agent.

import { address, call, request } from "../host/http.js";
import { presets } from "../host/records.js";
import { h } from "../ui/dom.js";
import { field, invalid, linesOf, openEditor, openForm } from "../ui/forms.js";
import { loaded } from "../ui/parts.js";

/** @typedef {import("../ui/forms.js").Values} Values */

export const AGENT = "/v1/mesh/agents/{name}";
export const APPROVALS = {
  ask: "Asks before it acts",
  reads: "Reads freely, and asks for the rest",
  edits: "Edits its own folders, and asks for the rest",
  all: "Acts without asking",
  none: "Is denied what needs approval",
};
const SETTINGS = ["model", "reasoningEffort", "approvals", "instructions"];

/** @param {string} [provider] @returns {import("../ui/controls.js").Action} */
export const addAgent = (provider = "") => ({
  label: "Add agent",
  icon: "plus",
  needs: "agents.manage",
  run: () =>
    openForm({
      title: "Add an agent",
      confirm: "Add agent",
      shown: provider ? { provider } : {},
      fields: agentFields,
      submit: (values, { key }) => createAgent(values, key),
    }),
});

/** @param {Values} values @param {string} key */
export function createAgent(values, key) {
  requireProgram(values);
  const given = Object.fromEntries(Object.entries(values).filter(([, value]) => value));
  const agent = { ...changeOf(given), name: values.name, provider: values.provider };
  return call("post", "/v1/mesh/agents", {}, { agent }, key);
}

/** @param {string} name */
export const editAgent = (name) =>
  openEditor({
    title: `Edit ${name}`,
    confirm: "Save",
    async read() {
      const reply = await request(address(AGENT, { name }));
      /** @type {Wire["AgentBody"]} */
      const { agent } = await reply.json();
      // A proxy that compresses the reply marks its tag as weak.
      return { agent, version: reply.headers.get("etag")?.replace("W/", "") ?? "" };
    },
    shown: ({ agent }) => valuesOf(agent),
    // Secrets are masked, so any change to the agent may have been to one of them.
    restsOn: ({ version }, edited) => edited.includes("env") && version,
    fields: ({ agent }) => agentFields(agent),
    save(values, { version }, edited) {
      const change = changeOf(edited(values));
      if ("provider" in change || "command" in change) requireProgram(values);
      return call("patch", AGENT, { name }, change, { "if-match": version });
    },
  });

/** @param {Wire["Profile"]} [agent] The one that is edited. */
export const agentFields = (agent) =>
  loaded(presets(), ({ presets: known }) => [
    !agent &&
      field("Name", "name", {
        required: true,
        maxlength: 128,
        placeholder: "ada",
        hint: "You mention it by this name.",
      }),
    field("Provider", "provider", {
      required: true,
      options: known
        .toSorted((a, b) => +b.installed - +a.installed)
        .map(({ id, label, installed, command }) => [
          id,
          installed || !command ? label : `${label} (not installed)`,
        ]),
    }),
    h(
      "div.pair",
      null,
      field("Model", "model", { placeholder: "Default" }),
      field("Effort", "reasoningEffort", { placeholder: "low, high…" }),
    ),
    field("Approvals", "approvals", {
      options: Object.entries(APPROVALS),
      hint:
        agent?.allowAutopilot === false &&
        "Its autopilot is off, so it asks before any edit or command.",
    }),
    field("Instructions", "instructions", {
      rows: 3,
      placeholder: "Who it is, and how it should work",
    }),
    h(
      "details",
      null,
      h("summary", null, "Program and environment"),
      field("Program", "command", {
        hint: "It replaces the provider's own. Terminal and ACP agents need one.",
      }),
      field("Arguments", "args", { rows: 2, hint: "One a line." }),
      field("Environment", "env", {
        rows: 2,
        hint: "One NAME=VALUE a line. A bare NAME passes on the host's value.",
      }),
    ),
  ]);

/** @param {Wire["Profile"]} agent @returns {Values} */
export const valuesOf = ({ provider, command, args, env, adapterSettings: settings }) => ({
  provider,
  model: settings?.model ?? "",
  reasoningEffort: settings?.reasoningEffort ?? "",
  approvals: settings?.approvals ?? "ask",
  instructions: settings?.instructions ?? "",
  command: command ?? "",
  args: args?.join("\n") ?? "",
  env: Object.entries(env ?? {})
    .map(([name, value]) => (value === null ? name : `${name}=${value}`))
    .join("\n"),
});

/** Of those fields that are given. An empty one clears its value. @param {Partial<Values>} values */
function changeOf({ provider, command, args, env, ...others }) {
  const settings = Object.entries(others).filter(([name]) => SETTINGS.includes(name));
  return {
    ...(provider && { provider }),
    ...(command !== undefined && { command: command || null }),
    ...(args !== undefined && { args: linesOf(args) }),
    ...(env !== undefined && { env: Object.fromEntries(linesOf(env).flatMap(variableIn)) }),
    adapterSettings: Object.fromEntries(settings.map(([name, value]) => [name, value || null])),
  };
}

/** As a `.env` file or a shell has it, with `export`, quotes and comments. @param {string} line */
function variableIn(line) {
  if (line.trim().startsWith("#")) return [];
  const [, name, value] = /^(?:export\s+)?([^\s="']+)\s*(?:=\s*(.*))?$/.exec(line.trim()) ?? [];
  if (!name)
    throw invalid({ env: "Each line must be NAME=VALUE or NAME, with no space in the name." });
  return [[name, value?.replace(/^(["'])(.*)\1$/, "$2") ?? null]];
}

/** @param {Values} values */
function requireProgram({ provider, command }) {
  const preset = presets().data?.presets.find(({ id }) => id === provider);
  if (preset && !(command || preset.command || preset.installed || preset.problem))
    throw invalid({ command: `${preset.label} has no program of its own, so name one.` });
}
