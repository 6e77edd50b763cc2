// All that is known of one task: what was asked, the evidence, and the verdicts.

import { read } from "../../host/queries.js";
import { actorName, sessionById } from "../../host/records.js";
import { button } from "../../ui/controls.js";
import { openDialog } from "../../ui/dialogs.js";
import { h } from "../../ui/dom.js";
import { bullets, facts, loaded } from "../../ui/parts.js";
import { label, time } from "../../ui/words.js";
import { verdicts } from "./tasks.js";

/** @typedef {Wire["Task"]} Task */

/** @param {Task} task */
const historyOf = (task) =>
  read("/v1/sessions/{session_id}/tasks/{task_id}", {
    session_id: task.sessionId,
    task_id: task.id,
  });

/** @param {Task} task */
export function showTask(task) {
  const body = () => {
    const actions = verdicts(historyOf(task).data?.task ?? task);
    return [
      h("div.dialog-body", { tabindex: 0 }, taskAccount(task)),
      actions.length > 0 && h("footer", null, actions.map(button)),
    ];
  };
  openDialog({ title: "Task", wide: true, body });
}

/** @param {Task} known */
export function taskAccount(known) {
  const name = (/** @type {string} */ id) => actorName(sessionById(known.sessionId)?.projectId, id);
  /** @param {string} text @param {string} about @param {string} at */
  const entry = (text, about, at) => [
    h("p.verbatim", null, text),
    h("small", null, `${about} · `, time(at)),
  ];
  return loaded(historyOf(known), ({ task, evidence, verdicts }) => [
    h("p.verbatim", null, h("strong", null, task.text)),
    facts([
      ["Status", label(task.status)],
      ["Assignee", task.assigneeId && name(task.assigneeId)],
      [
        "Needs",
        [task.review && "A review", task.checkpoint && "A checkpoint"].filter(Boolean).join(" · "),
      ],
      ["Criteria", bullets(task.criteria)],
      ["Blocked", bullets(task.blockers.map(({ message }) => message))],
      [
        "Evidence",
        bullets(
          evidence.map(({ text, by, verified, createdAt }) =>
            entry(text, `${name(by)} · ${verified ? "Verified" : "Not verified"}`, createdAt),
          ),
        ),
      ],
      [
        "Verdicts",
        bullets(
          verdicts.map(({ reason, accepted, stage, by, createdAt }) =>
            entry(
              reason,
              `${accepted ? "Accepted" : "Sent back"} at its ${stage} by ${name(by)}`,
              createdAt,
            ),
          ),
        ),
      ],
    ]),
  ]);
}
