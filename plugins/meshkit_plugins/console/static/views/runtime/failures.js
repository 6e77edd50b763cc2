// Why a turn failed, and the next step for that kind of failure.

import { button } from "../../ui/controls.js";
import { notice } from "../../ui/parts.js";
import { go, place } from "../../ui/places.js";
import { failureText } from "../../ui/words.js";
import { compacting, configuring } from "./settings.js";

/** @typedef {import("../../ui/controls.js").Action} Action */

/** @type {Partial<Record<string, (runtime: Wire["MeshSession"]) => Action | false>>} */
const REMEDIES = {
  "signed-out": () => ({ label: "Sign in…", run: () => go(place("providers")) }),
  "over-budget": () => ({ label: "See the budgets", run: () => go(place("usage")) }),
  "context-full": compacting,
  "model-not-found": configuring,
};

/** @param {Wire["Diagnostic"]} failure @param {Wire["MeshSession"]} [runtime] If it can still be mended. */
export function failureView(failure, runtime) {
  const remedy = runtime && REMEDIES[failure.code ?? "other"]?.(runtime);
  return notice("warn", failureText(failure), remedy && button({ ...remedy, look: "small" }));
}
