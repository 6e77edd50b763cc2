// One action of the audit, with its authority, its limits and its evidence.

import { read } from "../../host/queries.js";
import { titleFor, withTitles } from "../../host/titles.js";
import { button } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { bounded } from "../../ui/fold.js";
import { formatted } from "../../ui/formatted.js";
import { badge, bullets, facts, loaded } from "../../ui/parts.js";
import { auditPlace, place, runtimePlace } from "../../ui/places.js";
import { local } from "../../ui/state.js";
import { literal, literalLine, oneLine, verbatim } from "../../ui/text.js";
import { count, label, sentence, time } from "../../ui/words.js";
import { EFFECTS, settlements } from "../inbox/uncertain.js";

/** @typedef {Wire["AuditRecord"]} Entry */

/** The id of a turn's changes, a message or a delivery. A row names the member instead. */
const UNTITLED = /^(chg|msg|deliv)_[0-9a-zA-Z]{12}$/;
/** A row would cut off the file's name. Only plain names match, so no command is shortened. */
const DEEP_PATH = /^(?=.{50})(?:\/[\w.-]+)+((?:\/[\w.-]+){3})$/;

/** @type {Record<Entry["outcome"], import("../../ui/parts.js").Tone>} */
export const TONES = {
  waiting: "warn",
  started: "accent",
  completed: "good",
  failed: "bad",
  refused: "bad",
  denied: "",
  cancelled: "",
  uncertain: "warn",
  escalated: "warn",
  resolved: "good",
};

/**
 * The route of a chain. The three take the same, so a session's stands for their types.
 * @param {string} scope
 */
export function chainOf(scope) {
  const owner =
    scope === "host"
      ? "mesh"
      : `${scope.startsWith("prj_") ? "projects" : "sessions"}/{session_id}`;
  const params = scope === "host" ? {} : { session_id: scope };
  return /** @type {["/v1/sessions/{session_id}/audit", {session_id: string}]} */ ([
    `/v1/${owner}/audit`,
    params,
  ]);
}

/** @param {Entry["actor"]} actor */
const nameOf = ({ name, id }) => name ?? titleFor(id);

/** What was done, on one line. @param {Entry} entry */
function deed({ tool, operation, target, memberId, details }) {
  if (tool) return [tool, " ", literalLine(target?.replace(DEEP_PATH, "…$1"))];
  const subject = target && UNTITLED.test(target) ? memberId : target;
  return [
    label(operation.replaceAll(".", " ")),
    " ",
    subject && h("span.muted", null, oneLine(titleFor(subject))),
    Array.isArray(details?.paths) && [" ", literalLine(details.paths.join(", "))],
  ];
}

/** @param {Entry} entry @param {boolean} [opened] */
export function entryRow(entry, opened = false) {
  const { actionId, actor, settledBy, outcome } = entry;
  const [open, setOpen] = local(`audit ${actionId} ${opened}`, opened);
  return h(
    "li",
    { key: actionId },
    h(
      "button.entry",
      { type: "button", "aria-expanded": open, onclick: () => setOpen(!open) },
      time(entry.startedAt ?? entry.at),
      h("strong.clip", null, nameOf(actor)),
      h("span.grow.clip", null, deed(entry)),
      badge(
        settledBy ? `${label(outcome)} by ${nameOf(settledBy)}` : label(outcome),
        TONES[outcome],
      ),
    ),
    open && account(entry),
  );
}

/** An action that something else cites, as a link to it. @param {string} scope @param {string} action @param {boolean} inForm Leaving one would lose what was typed. */
export function citedAction(scope, action, inForm) {
  const [route, params] = chainOf(scope);
  const entry = read(route, { ...params, action }).data?.records[0];
  return h(
    "a.chip",
    { key: action, href: auditPlace(scope, action), target: inForm ? "_blank" : undefined },
    h("span.clip", null, entry ? deed(entry) : "An action"),
    entry && badge(label(entry.outcome), TONES[entry.outcome]),
  );
}

/** @param {Entry} entry */
function account(entry) {
  const { scope, actionId, tool, target, limits, meshSessionId, taskId, settledBy } = entry;
  const network = limits?.network;
  const details = Object.entries(entry.details ?? {}).map(([name, value]) => [
    h("span.muted", null, `${name}: `),
    oneLine(typeof value === "string" ? titleFor(value) : JSON.stringify(value)),
  ]);
  return h(
    "div.account",
    null,
    facts([
      ["Operation", entry.operation],
      ["Target", tool ? literal(target) : verbatim(target && titleFor(target))],
      ["Authorization", withTitles(entry.authorization)],
      ["Reason", verbatim(entry.reason && withTitles(entry.reason))],
      [
        "Task",
        taskId &&
          h("a", { href: auditPlace(scope, undefined, { task: taskId }) }, titleFor(taskId)),
      ],
      [
        "Files",
        limits &&
          h(
            "details",
            null,
            h(
              "summary",
              null,
              `${label(limits.files)}: writes to ${count(limits.writable.length, "folder")}`,
            ),
            bullets(limits.writable.map(literal)),
          ),
      ],
      [
        "Network",
        network && (network === "open" ? "Open" : network.join(", ") || "Its model's hosts alone"),
      ],
      ["Started", time(entry.startedAt)],
      ["Ended", time(entry.endedAt)],
      ["Exit code", entry.exitCode?.toString()],
      [label(entry.outcome), settledBy && [`By ${nameOf(settledBy)} · `, time(entry.at)]],
      ["Effect", entry.effect && EFFECTS[entry.effect]],
      ["Details", details.length > 0 && details.map((one) => h("p", null, one))],
      ["Record", [`${entry.seq} · `, literal(entry.hash)]],
    ]),
    !!entry.evidence?.length && h("h3", null, "Evidence"),
    entry.evidence?.map(({ id }) => evidenceView(scope, id)),
    h(
      "div.row",
      null,
      h("a.button.small", { href: auditPlace(scope, actionId) }, "Link to this record"),
      ["turn.change", "turn.undo"].includes(entry.operation) &&
        h(
          "a.button.small",
          { href: place("sessions", scope, "changes", target ?? undefined) },
          "See the diff",
        ),
      meshSessionId &&
        h("a.button.small", { href: runtimePlace(scope, meshSessionId) }, "See its timeline"),
      ["uncertain", "escalated"].includes(entry.outcome) &&
        settlements(entry).map((action) => button({ ...action, look: "small" })),
    ),
  );
}

/** @param {string} scope @param {string} evidence_id */
function evidenceView(scope, evidence_id) {
  const [route, params] = chainOf(scope);
  const found = read(`${route}/evidence/{evidence_id}`, { ...params, evidence_id }, "once");
  if (found.error && !found.data) return h("p.muted", null, sentence(found.error.message));
  return loaded(found, ({ content }) => {
    const json = JSON.stringify(content);
    return bounded(json.replaceAll("\\n", "\n"), formatted(evidence_id, "tool-input", json));
  });
}
