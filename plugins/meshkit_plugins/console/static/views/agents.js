// Agents: a provider, and what it is launched with. One can be a member of many projects.

import { call } from "../host/http.js";
import { agents, presets, programCheck } from "../host/records.js";
import { button, menu } from "../ui/controls.js";
import { openDialog } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { confirmFirst } from "../ui/forms.js";
import { avatar, badge, bullets, empty, facts, loaded } from "../ui/parts.js";
import { literal, verbatim } from "../ui/text.js";
import { label, sentence } from "../ui/words.js";
import { AGENT, APPROVALS, addAgent, editAgent, valuesOf } from "./agent-form.js";
import { confirmIfStopping } from "./organizing.js";
import { sheet } from "./shell.js";

const needs = "agents.manage";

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
  const provider = presets().data?.presets.find(({ id }) => id === agent.provider);
  const { data: check, error } = programCheck(agent);
  const problem = check?.problem ?? (error?.passing ? undefined : error?.message);
  const disable = () =>
    confirmIfStopping(
      ({ agentName }) => agentName === name,
      `Disable ${name}?`,
      "Disable",
      () => call("post", `${AGENT}/disable`, { name }),
    );
  const remove = () =>
    confirmFirst(
      `Delete ${name}?`,
      "Its settings and secrets are removed. Its members stop, and can't be launched after this.",
      "Delete agent",
      () => call("delete", AGENT, { name }),
    );
  const details = [
    provider?.label ?? agent.provider,
    settings?.model,
    settings?.reasoningEffort && `${settings.reasoningEffort} effort`,
    provider?.capabilities?.approvals && approvalsOf(agent),
  ];
  return h(
    "li",
    { key: name },
    avatar(name),
    h(
      "div.grow",
      null,
      h(
        "button.covering",
        { type: "button", onclick: () => showAgent(agent) },
        h("strong", null, name),
      ),
      h("p.muted", null, details.filter(Boolean).join(" · ")),
      problem && h("p.problem", null, sentence(problem)),
    ),
    !enabled && badge("Disabled"),
    problem
      ? badge("Can't run", "bad")
      : check?.state === "unauthenticated" && badge("Signed out", "warn"),
    menu(`agent-${name}`, `Actions for ${name}`, [
      { label: "Edit", icon: "edit", needs, run: () => editAgent(name) },
      enabled
        ? { label: "Disable", icon: "pause", needs, run: disable }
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

/** As they take effect. @param {Wire["Profile"]} agent */
function approvalsOf({ allowAutopilot, adapterSettings }) {
  const mode = adapterSettings?.approvals ?? "ask";
  return APPROVALS[allowAutopilot === false && ["all", "edits"].includes(mode) ? "ask" : mode];
}

/** All of its settings, for whoever may read them. @param {Wire["Profile"]} agent */
function showAgent(agent) {
  const { name, adapterSettings: settings, ceiling } = agent;
  const values = valuesOf(agent);
  const list = (/** @type {string[] | null | undefined} */ items) =>
    bullets(items?.map(literal) ?? []);
  const network = settings?.network ?? "open";
  const rows = facts([
    ["Provider", agent.provider],
    ["Model", values.model || "Default"],
    ["Effort", values.reasoningEffort],
    ["Mode", settings?.mode && label(settings.mode)],
    ["Approvals", approvalsOf(agent)],
    ["Ceiling", ceiling && (list(ceiling) || "No permissions")],
    ["Sandbox", settings?.sandbox && label(settings.sandbox)],
    ["Writes to", list(settings?.roots)],
    ["Reads", list(settings?.read)],
    ["Network", network === "open" ? "Open" : list(network) || "Its model's hosts alone"],
    ["Instructions", verbatim(values.instructions)],
    ["Shared instructions", list(agent.sharedInstructions)],
    ["Skills", list(agent.skills)],
    ["MCP servers", list(Object.keys(settings?.mcpServers ?? {}))],
    ["Program", literal(values.command)],
    ["Arguments", literal(values.args)],
    ["Environment", literal(values.env)],
  ]);
  const edit = button({ label: "Edit", icon: "edit", needs, run: () => editAgent(name) });
  openDialog({
    title: name,
    body: () => [h("div.dialog-body", { tabindex: 0 }, rows), h("footer", null, edit)],
  });
}
