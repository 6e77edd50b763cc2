// The inbox's cards for a task, a mission or a decision that waits for a person.

import { titleFor } from "../../host/titles.js";
import { h } from "../../ui/dom.js";
import { bullets } from "../../ui/parts.js";
import { verbatim } from "../../ui/text.js";
import { count } from "../../ui/words.js";
import { decisionAnswers, missionAccount, missionAnswers } from "./missions.js";
import { taskAccount } from "./task-history.js";
import { reconciling, verdicts } from "./tasks.js";

const ASKS = {
  checkpoint: "waits at a checkpoint",
  review: "waits for a review",
  reconciliation: "has a paused task",
  mission: "proposes a mission",
  decision: "proposes a decision",
};

/** @param {Wire["WaitingWork"]} item @returns {import("../inbox.js").Request} */
export function waitingWork({ awaits, task, mission, decision }) {
  const asks = mission?.proposal ? "proposes a change to a mission" : ASKS[awaits];
  if (task) {
    const actions = awaits === "reconciliation" ? [reconciling(task)] : verdicts(task);
    return { asks, detail: taskAccount(task), actions };
  }
  if (mission) return { asks, detail: missionAccount(mission), actions: missionAnswers(mission) };
  const paused = decision?.affects.length;
  const detail = [
    verbatim(decision?.text),
    decision?.deviation && h("p.muted", null, "It goes beyond the approved plan."),
    !!paused && h("p.muted", null, `Approving it pauses ${count(paused, "task")}:`),
    bullets(decision?.affects.map(titleFor) ?? []),
  ];
  return { asks, detail, actions: decision ? decisionAnswers(decision) : [] };
}
