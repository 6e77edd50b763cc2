// A running agent's model, effort and mode, and how full its context is.

import { about, call, idempotencyKey } from "../../host/http.js";
import { read } from "../../host/queries.js";
import { sessionById } from "../../host/records.js";
import { button } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { field, openEditor } from "../../ui/forms.js";
import { notice, skeleton } from "../../ui/parts.js";
import { local } from "../../ui/state.js";
import { brief, label } from "../../ui/words.js";
import { closedBecause } from "../session/closed.js";
import { takenBecause } from "./control.js";

/** @typedef {Wire["MeshSession"]} Runtime */
/** @typedef {import("../../ui/controls.js").Action} Action */

const RUNTIME = "/v1/mesh/sessions/{runtime_id}";
const NEARLY_FULL = 0.8;
/** @type {[string, string][]} */
const MODES = [
  ["default", "Default: it does the work"],
  ["plan", "Plan: it proposes, and changes nothing"],
];

/** @param {Runtime} runtime */
const reported = (runtime) => read(`${RUNTIME}/usage`, about(runtime)).data;

/** @param {Runtime} runtime */
export function settingsBar(runtime) {
  const { model, context } = reported(runtime) ?? {};
  const settings = runtime.settings ?? {};
  const chosen = [
    settings.model ?? model ?? "Default model",
    settings.reasoningEffort && label(settings.reasoningEffort),
    settings.mode === "plan" && "Plan mode",
  ];
  const text = chosen.filter(Boolean).join(" · ");
  const [configure, compact] = [configuring(runtime), compacting(runtime)];
  return h(
    "div.row.settings",
    { role: "group", "aria-label": "Model and context" },
    configure
      ? button({ ...configure, label: text, look: "quiet small" })
      : model && h("small", null, model),
    h("span.grow"),
    context && contextView(context),
    compact && button({ ...compact, look: "quiet small" }),
  );
}

/** @param {{used?: number | null, size?: number | null}} context */
function contextView({ used, size }) {
  if (used == null) return null;
  const title = `${[used, size].flatMap((n) => n?.toLocaleString("en") ?? []).join(" of ")} tokens`;
  const gauge = { value: used, max: size, high: (size ?? 0) * NEARLY_FULL, optimum: 0 };
  return h(
    "small.row.context",
    { title },
    !!size && h("meter", { ...gauge, "aria-label": "Context in use" }),
    size ? `${Math.round((100 * used) / size)}% of ${brief(size)}` : `${brief(used)} in context`,
  );
}

/** @param {Runtime} runtime @param {string} control */
const offered = (runtime, control) =>
  runtime.controls.includes(control) &&
  !runtime.lifecycle.termination && {
    needs: /** @type {const} */ ("runtime.control"),
    unless: takenBecause(runtime) || closedBecause(sessionById(runtime.sessionId)),
  };

/** @param {Runtime} runtime @returns {Action | false} */
export function compacting(runtime) {
  const offer = offered(runtime, "compact");
  const [key, setKey] = local(`compact ${runtime.id}`, idempotencyKey());
  const run = async () => {
    await call("post", `${RUNTIME}/compact`, about(runtime), undefined, key);
    setKey(idempotencyKey());
  };
  return offer && { ...offer, label: "Compact", icon: "archive", run };
}

/** @param {Runtime} runtime @returns {Action | false} */
export function configuring(runtime) {
  const offer = offered(runtime, "configure");
  const run = () =>
    openEditor({
      title: "Model and mode",
      confirm: "Save",
      read: async () => (await call("get", RUNTIME, about(runtime))).session,
      shown: ({ settings }) => ({
        model: settings?.model ?? "",
        reasoningEffort: settings?.reasoningEffort ?? "",
        mode: settings?.mode ?? "default",
      }),
      fields: settingsFields,
      save: ({ model, reasoningEffort, mode }, _, edited) =>
        call(
          "post",
          `${RUNTIME}/configure`,
          about(runtime),
          edited({ model, reasoningEffort, mode: /** @type {"default" | "plan"} */ (mode) }),
        ),
    });
  return offer && { ...offer, label: "Change the model…", icon: "spark", run };
}

/** @param {Runtime} runtime */
function settingsFields(runtime) {
  const [{ features, controls }, settings] = [runtime, runtime.settings ?? {}];
  const listed = controls.includes("models")
    ? read(`${RUNTIME}/models`, about(runtime), "once")
    : undefined;
  const [picked, pick] = local("picked model", settings.model);
  if (listed && !listed.data && !listed.error) return skeleton();
  const models = listed?.data?.models ?? [];
  const current = models.find(({ id }) => id === (picked || reported(runtime)?.model));
  const efforts = (current ? [current] : models).flatMap((one) => one.reasoningEfforts ?? []);
  /**
   * With none to choose from, it is typed. A setting can be changed, but not taken back.
   * @param {unknown} value @param {[string, string][]} choices @returns {Props}
   */
  const among = (value, choices) => ({
    required: !!value,
    options: choices.length ? [...(value ? [] : [["", "Its default"]]), ...choices] : undefined,
  });
  const onchange = (/** @type {{target: HTMLSelectElement}} */ event) => pick(event.target.value);
  return [
    listed?.error && notice("warn", listed.error.message),
    features.includes("model") &&
      field("Model", "model", {
        ...among(
          settings.model,
          models.map((one) => [one.id, one.label]),
        ),
        onchange,
      }),
    features.includes("reasoning_effort") &&
      field(
        "Reasoning effort",
        "reasoningEffort",
        among(
          settings.reasoningEffort,
          [...new Set(efforts)].map((one) => [one, label(one)]),
        ),
      ),
    features.includes("mode") && field("Mode", "mode", { options: MODES }),
    h("p.muted", null, "Changes hold from the next turn on, and after a resume."),
  ];
}
