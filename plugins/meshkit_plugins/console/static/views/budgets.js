// Budgets: what is left of each, the form that sets one, and their cards in the inbox.

import { call, unchanged } from "../host/http.js";
import { read } from "../host/queries.js";
import { projects, roster, sessionById, sessions } from "../host/records.js";
import { titleFor } from "../host/titles.js";
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { field, invalid, openEditor, openForm } from "../ui/forms.js";
import { badge, loaded, notice, section } from "../ui/parts.js";
import { local } from "../ui/state.js";
import { dollars, exact, label, moment, titleOf } from "../ui/words.js";

/** @typedef {Wire["BudgetStatus"]} Budget */
/** @typedef {Pick<Budget, "scope" | "subjectId" | "projectId" | "per">} Which */

const needs = /** @type {const} */ ("budgets.manage");

export function budgetsView() {
  const add = button({ label: "Set a budget", icon: "plus", look: "small", needs, run: addBudget });
  const list = loaded(read("/v1/budgets", {}), ({ budgets }) =>
    budgets.length
      ? h("ul.budgets", null, budgets.map(budgetCard))
      : h("p.muted", null, "Nothing limits what is spent. At a budget, work stops and waits."),
  );
  return section("Budgets", add, list);
}

/** @param {Wire["WaitingBudget"]} item @returns {import("./inbox.js").Request} */
export function budgetRequest({ budget }) {
  const its = budget.per === "day" ? "today's budget" : "its budget";
  const asks = {
    spent: `has spent ${its}`,
    warning: `has nearly spent ${its}`,
    ok: "has a cost limit that can't be kept",
  };
  return {
    asks: asks[budget.state],
    detail: [h("p.muted", null, whose(budget)), standing(budget)],
    actions: [{ label: "Change the budget", needs, run: () => editBudget(budget) }],
  };
}

/** @param {Budget} budget */
function budgetCard(budget) {
  const { id, name, state, per } = budget;
  const edit = `Change ${per === "day" ? "the daily" : "the"} budget of ${name}`;
  return h(
    "li.card.budget",
    { key: id },
    h(
      "header",
      null,
      h("div.grow", null, h("strong.clip", null, name), h("p.muted.clip", null, whose(budget))),
      state !== "ok" && badge(state === "spent" ? "Spent" : "Nearly spent", toneOf(budget)),
      button({
        label: edit,
        icon: "edit",
        look: "quiet small icon-only",
        needs,
        run: () => editBudget(budget),
      }),
    ),
    standing(budget),
  );
}

/** @param {Budget} budget */
const toneOf = ({ state }) => (state === "spent" ? "bad" : "warn");

/** @param {Budget} budget */
function whose({ scope, projectId, per }) {
  const where = scope !== "project" && projectId ? ` of ${titleFor(projectId)}` : "";
  return `${label(scope)}${where} · ${per === "day" ? "each day" : "in all"}`;
}

/** @param {Budget} budget */
function standing(budget) {
  const { state, unpriced, resetsAt } = budget;
  const until = resetsAt ? `until ${moment(resetsAt)}, or ` : "";
  return [
    gauge("Tokens", budget.tokens, budget.maxTokens, budget.tokensLeft, exact),
    gauge("Cost", budget.costUsd, budget.maxCostUsd, budget.costLeftUsd, dollars),
    state === "spent" &&
      h("p.muted", null, `Work waits ${until}until you raise the limit. No message is lost.`),
    unpriced.length > 0 &&
      notice(
        "warn",
        `This stops ${unpriced.join(", ")}, whose model has no known price. Limit tokens instead, or change the model.`,
      ),
  ];
}

/** @param {string} name @param {number} spent @param {number | null} limit @param {number | null} left @param {(amount: number) => string} told */
function gauge(name, spent, limit, left, told) {
  if (limit === null) return null;
  const share = limit ? Math.min(1, spent / limit) : 1;
  return h(
    "div.gauge",
    null,
    h(
      "p",
      null,
      h("span.muted", null, `${name}: ${told(spent)} of ${told(limit)}`),
      h("strong", null, `${told(left ?? 0)} left`),
    ),
    h(
      "span.track",
      { "aria-hidden": true, class: share === 1 ? "bad" : share >= 0.8 && "warn" },
      h("i", { "--share": share }),
    ),
  );
}

const limitFields = () => [
  field("Tokens", "maxTokens", {
    inputmode: "numeric",
    hint: "Input and output together. Empty is no limit, and 0 pauses all work.",
  }),
  field("Cost in US dollars", "maxCostUsd", { inputmode: "decimal", hint: "Empty is no limit." }),
];

/** A comma may only set off thousands, so that `1,5` is never taken for 15. @param {import("../ui/forms.js").Values} values */
function limitsOf(values) {
  const whole = String.raw`(\d{1,15}|\d{1,3}(,\d{3}){1,4})`;
  /** @param {string} name @param {string} form @param {string} wanted */
  const amount = (name, form, wanted) => {
    if (!values[name]) return null;
    if (!new RegExp(`^${form}$`).test(values[name])) throw invalid({ [name]: wanted });
    return Number(values[name].replace(/[$,]/g, ""));
  };
  return {
    maxTokens: amount("maxTokens", whole, "Give a whole number, such as 500,000."),
    maxCostUsd: amount("maxCostUsd", `\\$?${whole}(\\.\\d+)?`, "Give an amount, such as 12.50."),
  };
}

/** @param {Which} which @param {Omit<Wire["BudgetChange"], "per">} limits @param {{updatedAt: string}} [seen] With none, it must be new. */
function change({ scope, subjectId, projectId, per }, limits, seen = { updatedAt: "" }) {
  const [body, version, project_id] = [{ per, ...limits }, unchanged(seen), projectId ?? ""];
  if (scope === "project")
    return call("patch", "/v1/projects/{project_id}/budget", { project_id }, body, version);
  if (scope === "session") {
    const params = { session_id: subjectId };
    return call("patch", "/v1/sessions/{session_id}/budget", params, body, version);
  }
  const path = "/v1/projects/{project_id}/members/{member_id}/budget";
  return call("patch", path, { project_id, member_id: subjectId }, body, version);
}

/** @param {Pick<Which, "subjectId" | "per">} which */
async function current({ subjectId, per }) {
  const { budgets } = await call("get", "/v1/budgets", {});
  return budgets.find((one) => one.subjectId === subjectId && one.per === per);
}

/** @param {Budget} budget */
const editBudget = (budget) =>
  openEditor({
    title: `${budget.per === "day" ? "Daily budget" : "Budget"} of ${budget.name}`,
    confirm: "Save",
    read: () => current(budget),
    shown: (found) => ({
      maxTokens: found?.maxTokens == null ? "" : exact(found.maxTokens),
      maxCostUsd: `${found?.maxCostUsd ?? ""}`,
    }),
    fields: limitFields,
    save: (values, found, edited) => change(budget, edited(limitsOf(values)), found),
  });

function addBudget() {
  /** @type {string | null} */
  let projectId = null;
  openForm({
    title: "Set a budget",
    confirm: "Set",
    fields() {
      const open = projects().data?.projects.filter((one) => !one.archived) ?? [];
      /** @type {[string, string][]} */
      const places = [...open.map(choiceOf), ["", "No project"]];
      const [picked, pick] = local("budget project", /** @type {string | null} */ (null));
      projectId = (picked ?? places[0][0]) || null;
      const onchange = (/** @type {{target: HTMLSelectElement}} */ { target }) =>
        pick(target.value);
      return [
        field("Project", "project", { options: places, value: projectId ?? "", onchange }),
        field("For", "subject", { options: subjectsIn(projectId), required: true }),
        field("Period", "per", {
          options: [
            ["all", "In all"],
            ["day", "Each day, from midnight UTC"],
          ],
        }),
        limitFields(),
      ];
    },
    async submit(values) {
      const [subjectId, limits] = [values.subject, limitsOf(values)];
      if (limits.maxTokens === null && limits.maxCostUsd === null)
        throw invalid({ maxTokens: "Give a limit on tokens, on cost, or on both." });
      const scope =
        subjectId === projectId ? "project" : sessionById(subjectId) ? "session" : "member";
      const per = values.per === "day" ? "day" : "all";
      await change({ scope, subjectId, projectId, per }, limits).catch(async (error) => {
        if (error.status !== 412) throw error;
        // It may be this form's own, from a try whose reply was lost.
        const found = await current({ subjectId, per });
        if (found?.maxTokens !== limits.maxTokens || found?.maxCostUsd !== limits.maxCostUsd)
          throw invalid({ subject: "This has a budget for that period already. Change that one." });
      });
    },
  });
}

/** @param {{id: string, title: string}} record @returns {[string, string]} */
const choiceOf = (record) => [record.id, titleOf(record)];

/** @param {string | null} projectId @returns {[string, string][]} */
function subjectsIn(projectId) {
  const inside = (sessions().data?.sessions ?? [])
    .filter((one) => !one.archived && (one.projectId ?? null) === projectId)
    .map((one) => choiceOf({ id: one.id, title: `Session: ${titleOf(one)}` }));
  if (!projectId) return inside;
  const members = (roster(projectId).data?.registrations ?? []).map(({ member }) =>
    choiceOf({ id: member.id, title: `Member: ${member.displayName}` }),
  );
  return [[projectId, "The whole project"], ...inside, ...members];
}
