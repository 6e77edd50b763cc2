// Prompts that no provider has had: those that wait, and those that a stop has cancelled.

import { about, call } from "../../host/http.js";
import { read } from "../../host/queries.js";
import { button } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { bounded, fold } from "../../ui/fold.js";
import { loaded } from "../../ui/parts.js";
import { oneLine, verbatim } from "../../ui/text.js";
import { takenBecause } from "./control.js";

const INPUTS = "/v1/mesh/sessions/{runtime_id}/inputs";

/** @param {Wire["MeshSession"]} runtime */
export function queueView(runtime) {
  const ended = !!runtime.lifecycle.termination;
  if (!ended && !runtime.activity.queuedTurnCount) return null;
  const inputs = read(INPUTS, about(runtime)).data?.inputs ?? [];
  const lastSent = inputs.findLastIndex(({ state }) => state !== "queued" && state !== "cancelled");
  const unsent = inputs.slice(lastSent + 1).filter(({ state }) => ended || state === "queued");
  return (
    unsent.length > 0 &&
    h(
      "ul.queue",
      { "aria-label": "Prompts that haven't been sent" },
      unsent.map((input) => row(runtime, input)),
    )
  );
}

/** @param {Wire["MeshSession"]} runtime @param {Wire["Input"]} input */
function row(runtime, { id, state, preview }) {
  const params = { ...about(runtime), input_id: id };
  const body = () =>
    loaded(read(`${INPUTS}/{input_id}/prompt`, params, "once"), ({ input }) =>
      bounded(input, verbatim(input)),
    );
  const title = state === "queued" ? "Queued" : "Never sent";
  return h(
    "li",
    { key: id },
    fold(id, { symbol: "message", title, preview: oneLine(preview) }, body),
    state === "queued" &&
      button({
        label: "Withdraw",
        look: "quiet small",
        needs: "runtime.control",
        unless: takenBecause(runtime),
        run: () => call("delete", `${INPUTS}/{input_id}`, params),
      }),
  );
}
