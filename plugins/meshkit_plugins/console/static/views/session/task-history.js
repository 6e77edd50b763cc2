// All that is known of one task: what was asked, the evidence, and the verdicts.

import { read } from "../../host/queries.js";
import { titleFor, withTitles } from "../../host/titles.js";
import { h } from "../../ui/dom.js";
import { bullets, facts, loaded } from "../../ui/parts.js";
import { verbatim } from "../../ui/text.js";
import { label, time } from "../../ui/words.js";
import { citedAction } from "../audit/entry.js";
import { attachmentChip } from "./attachments.js";

/** @param {Wire["Task"]} task */
export const historyOf = (task) =>
  read("/v1/sessions/{session_id}/tasks/{task_id}", {
    session_id: task.sessionId,
    task_id: task.id,
  });

/** @param {Wire["Task"]} task */
export const taskAccount = (task) => loaded(historyOf(task), historyView);

/** @param {Wire["TaskHistory"]} history @param {boolean} [inForm] */
export function historyView({ task, evidence, verdicts }, inForm = false) {
  const footnote = (/** @type {string} */ about, /** @type {string} */ at) =>
    h("small", null, `${about} · `, time(at));
  const pieces = evidence.map((piece) => [
    verbatim(piece.text),
    citations(task.sessionId, piece, inForm),
    footnote(
      `${titleFor(piece.by)} · ${piece.verified ? "Verified" : "Not verified"}`,
      piece.createdAt,
    ),
  ]);
  const answers = verdicts.map(({ reason, accepted, stage, by, createdAt }) => [
    verbatim(reason),
    footnote(
      `${accepted ? "Accepted" : "Sent back"} at its ${stage} by ${titleFor(by)}`,
      createdAt,
    ),
  ]);
  return [
    h("strong", null, verbatim(task.text)),
    facts([
      ["Status", label(task.status)],
      ["Assignee", task.assigneeId && titleFor(task.assigneeId)],
      [
        "Needs",
        [task.review && "A review", task.checkpoint && "A checkpoint"].filter(Boolean).join(" · "),
      ],
      ["After", bullets(task.dependsOn.map(titleFor))],
      ["Criteria", bullets(task.criteria.map((one) => verbatim(one)))],
      ["Blocked", bullets(task.blockers.map(({ message }) => withTitles(`It ${message}`)))],
      ["Evidence", bullets(pieces)],
      ["Verdicts", bullets(answers)],
    ]),
  ];
}

/** @param {string} session_id @param {Wire["TaskEvidence"]} evidence @param {boolean} inForm */
function citations(session_id, { actions, attachments }, inForm) {
  if (!actions.length && !attachments.length) return null;
  const files = attachments.length
    ? read("/v1/sessions/{session_id}/attachments", { session_id, limit: 1000 }).data
    : null;
  return h(
    "div.row.citations",
    null,
    actions.map((id) => citedAction(session_id, id, inForm)),
    files?.attachments.map(
      (file) =>
        attachments.includes(file.id) &&
        (inForm ? h("span.chip", null, file.name) : attachmentChip(session_id, file)),
    ),
  );
}
