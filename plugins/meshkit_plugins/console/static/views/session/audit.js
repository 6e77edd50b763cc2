// The audit trail: each action with its authority, its limits and its evidence.

import { call } from "../../host/http.js";
import { read } from "../../host/queries.js";
import { button } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { formatted } from "../../ui/formatted.js";
import { badge, empty, facts, loaded, notice, section } from "../../ui/parts.js";
import { runtimePlace } from "../../ui/places.js";
import { local } from "../../ui/state.js";
import { count, label, time } from "../../ui/words.js";
import { EFFECTS, settlements } from "../inbox/uncertain.js";
import { sheet } from "../shell.js";

/** @typedef {Wire["AuditRecord"]} Entry */

const AUDIT = "/v1/sessions/{session_id}/audit";
/** @type {Partial<Record<Entry["outcome"], import("../../ui/parts.js").Tone>>} */
const TONES = {
  completed: "good",
  resolved: "good",
  started: "accent",
  waiting: "warn",
  uncertain: "warn",
  escalated: "warn",
  failed: "bad",
  refused: "bad",
};

/** @param {Wire["Session"]} session */
export function auditView({ id: session_id }) {
  const [before, setBefore] = local("audit page", /** @type {number | undefined} */ (undefined));
  const [verdict, setVerdict] = local(
    "verdict",
    /** @type {Wire["AuditVerdict"] | undefined} */ (undefined),
  );
  const verify = async () => setVerdict(await call("get", `${AUDIT}/verify`, { session_id }));
  const observed = read(`${AUDIT}/summary`, { session_id }).data?.members.filter(
    ({ gating }) => gating === "observed",
  );
  return loaded(read(AUDIT, { session_id, before }), ({ records, nextBefore }) => {
    if (!records.length)
      return empty(
        "audit",
        "Nothing has happened yet",
        "Every command and every change is recorded here, with its evidence.",
      );
    const tools = [
      before && button({ label: "Newest", look: "quiet small", run: () => setBefore(undefined) }),
      nextBefore &&
        button({ label: "Earlier", look: "quiet small", run: () => setBefore(nextBefore) }),
      button({ label: "Verify", icon: "audit", look: "small", run: verify }),
    ];
    return sheet(
      section(
        "Audit trail",
        h("div.row", null, tools),
        verdict?.intact &&
          notice("good", `The chain of ${count(verdict.records, "record")} is intact.`),
        verdict?.problems.map((problem) => notice("bad", problem)),
        observed?.map(({ displayName }) =>
          notice(
            "warn",
            `The commands of ${displayName} are only observed: its provider can't promise to ask first.`,
          ),
        ),
        h("ul.card.list.audit", null, records.toReversed().map(row)),
      ),
    );
  });
}

/** @param {Entry} entry */
function row(entry) {
  const { actionId, at, actor, tool, operation, target, outcome } = entry;
  const [open, setOpen] = local(`audit ${actionId}`, false);
  return h(
    "li",
    { key: actionId },
    h(
      "button.entry",
      { type: "button", "aria-expanded": open, onclick: () => setOpen(!open) },
      time(at),
      h("strong.clip", null, actor.name ?? actor.id),
      h("span.grow.clip", null, tool ?? operation, tool && h("code", null, target)),
      badge(label(outcome), TONES[outcome]),
    ),
    open && account(entry),
  );
}

/** @param {Entry} entry */
function account(entry) {
  const { scope, limits, meshSessionId } = entry;
  const code = (/** @type {string | null | undefined} */ text) => text && h("code", null, text);
  const evidence = (/** @type {{id: string}} */ { id }) => [
    h("h3", null, "Evidence ", h("small", null, id)),
    evidenceView(scope, id),
  ];
  return h(
    "div.account",
    null,
    facts([
      ["Operation", entry.operation],
      ["Target", code(entry.target)],
      ["Authorization", entry.authorization],
      ["Reason", entry.reason],
      ["Task", code(entry.taskId)],
      [
        "Files",
        limits && [label(limits.files), limits.writable.map((path) => h("p", null, code(path)))],
      ],
      [
        "Network",
        limits &&
          (limits.network === "open"
            ? "Open"
            : limits.network.join(", ") || "The provider's own hosts"),
      ],
      ["Started", time(entry.startedAt)],
      ["Ended", time(entry.endedAt)],
      ["Exit code", entry.exitCode?.toString()],
      ["Effect", entry.effect && EFFECTS[entry.effect]],
      ["Details", entry.details && code(JSON.stringify(entry.details))],
      [
        "Runtime",
        meshSessionId && h("a", { href: runtimePlace(scope, meshSessionId) }, "See its timeline"),
      ],
      ["Hash", code(entry.hash)],
    ]),
    entry.evidence?.map(evidence),
    ["uncertain", "escalated"].includes(entry.outcome) &&
      h("div.row", null, settlements(entry).map(button)),
  );
}

/** @param {string} session_id @param {string} evidence_id */
const evidenceView = (session_id, evidence_id) =>
  loaded(
    read(`${AUDIT}/evidence/{evidence_id}`, { session_id, evidence_id }, "once"),
    ({ content }) => formatted(evidence_id, "tool-input", JSON.stringify(content)),
  );
