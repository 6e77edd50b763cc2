import { read } from "../host/queries.js";
import { projectById, sessionById } from "../host/records.js";
import { h } from "../ui/dom.js";
import { empty, loaded, section } from "../ui/parts.js";
import { place } from "../ui/places.js";
import { cost, exact, titleOf } from "../ui/words.js";
import { budgetsView } from "./budgets.js";
import { sheet } from "./shell.js";

/** @typedef {Wire["RuntimeUsage"][]} Spenders */

/** @returns {import("./shell.js").Page} */
export function usagePage() {
  const body = loaded(read("/v1/mesh/usage", {}), ({ sessionUsage: all }) => {
    if (!all.length)
      return sheet(
        budgetsView(),
        empty("usage", "Nothing spent yet", "Tokens are counted here as they are spent."),
      );
    const { total, input, output, spent } = sum(all);
    return sheet(
      h(
        "dl.figures",
        null,
        figure("Tokens", exact(total)),
        figure("Input", exact(input)),
        figure("Output", exact(output)),
        figure("Cost", spent || "Unknown"),
      ),
      budgetsView(),
      chart(
        "By agent",
        Map.groupBy(all, (one) => one.agentName),
        (name) => name,
      ),
      chart(
        "By session",
        Map.groupBy(all, (one) => one.sessionId),
        sessionLink,
      ),
      chart(
        "By provider",
        Map.groupBy(all, (one) => one.provider),
        (name) => name,
      ),
    );
  });
  return { title: "Usage", body };
}

/** @param {string} id */
export function sessionLink(id) {
  const session = sessionById(id);
  const names = [projectById(session?.projectId), session].flatMap((one) =>
    one ? titleOf(one) : [],
  );
  return h("a.clip", { href: place("sessions", id) }, names.join(" / ") || id);
}

/** @param {string} name @param {string} value */
const figure = (name, value) => h("div.card", null, h("dt", null, name), h("dd", null, value));

/** @param {Spenders} spenders */
function sum(spenders) {
  const of = (/** @type {Exclude<keyof Wire["Usage"], "costEstimated">} */ name) =>
    spenders.reduce((all, { usage }) => all + (usage[name] ?? 0), 0);
  return {
    total: of("total"),
    input: of("input"),
    cached: of("cacheRead"),
    output: of("output"),
    spent: cost({
      costUsd: of("costUsd"),
      costEstimated: spenders.some(({ usage }) => usage.costEstimated),
    }),
  };
}

/** @param {string} title @param {Map<string, Spenders>} groups @param {(key: string) => View} name */
function chart(title, groups, name) {
  const rows = [...groups]
    .map(([key, some]) => ({ key, ...sum(some) }))
    .sort((a, b) => b.total - a.total);
  const part = (/** @type {string} */ kind, /** @type {number} */ tokens) =>
    tokens > 0 && h(`i.${kind}`, { "--share": tokens / (rows[0].total || 1) });
  const bar = (
    /** @type {(typeof rows)[number]} */ { key, total, input, cached, output, spent },
  ) => {
    const told = `${exact(input - cached)} input, ${exact(cached)} cached, ${exact(output)} output`;
    return h(
      "li",
      { key },
      h("span.clip", null, name(key)),
      h(
        "span.bar",
        { role: "img", "aria-label": told, title: told },
        part("input", input - cached),
        part("cached", cached),
        part("output", output),
      ),
      h("span.amount", null, exact(total), spent && h("span.muted", null, ` · ${spent}`)),
    );
  };
  const legend = ["input", "cached", "output"].map((kind) => h("span", null, h(`i.${kind}`), kind));
  return section(
    title,
    h("div.legend", { "aria-hidden": true }, legend),
    h("ul.card.chart", null, rows.map(bar)),
  );
}
