// What members do, among the session's messages: a turn as it runs, and the calls behind an answer.

import { read } from "../../host/queries.js";
import { may } from "../../host/user.js";
import { h } from "../../ui/dom.js";
import { fold } from "../../ui/fold.js";
import { formatted } from "../../ui/formatted.js";
import { avatar } from "../../ui/parts.js";
import { runtimePlace } from "../../ui/places.js";
import { local } from "../../ui/state.js";
import { count } from "../../ui/words.js";
import { toolView } from "../runtime/call.js";
import { nest } from "../runtime/events.js";

/** @typedef {ReturnType<typeof nest>[number]} Entry */

/** Of a running turn, this many of its latest steps show. */
const STEPS = 8;

/**
 * @param {Wire["MemberStatus"]} member
 * @param {Wire["MeshSession"]} runtime
 * @param {Wire["Event"][]} events
 * @param {string[]} names Those that can be mentioned.
 */
export function runningTurn({ name, health }, runtime, events, names) {
  const steps = nest(events);
  const href = runtimePlace(runtime.sessionId, runtime.id);
  const stepView = (/** @type {Entry} */ step) => {
    const { id, kind, text } = step.event;
    return kind === "assistant-message"
      ? h("div", { key: id }, formatted(`${runtime.id} ${id}`, "markdown", text ?? "", names))
      : callView(step, runtime.workingPath, false);
  };
  return h(
    "article.message.running",
    { key: runtime.id, "aria-label": `${name} is answering`, "aria-busy": true },
    avatar(name),
    h(
      "div.grow",
      null,
      h(
        "header",
        null,
        h("strong.clip", null, name),
        h("span.muted", null, health === "needs approval" ? "needs approval" : "is working"),
        h("a", { href }, steps.length > STEPS ? "Watch, with its earlier steps" : "Watch"),
      ),
      h("div.steps", null, steps.slice(-STEPS).map(stepView)),
    ),
  );
}

/**
 * They are read once the message is near the screen. Most of a long session never is.
 * @param {string} sessionId
 * @param {Wire["MessageItem"]} message
 * @param {string} [folder]
 */
export function callsBehind(sessionId, { id, meshSessionId }, folder) {
  if (!meshSessionId || !may("runtime.observe")) return null;
  const [near, setNear] = local(`near ${id}`, false);
  /** @param {HTMLElement} marker */
  const mount = (marker) => {
    const within = { root: marker.closest(".scroll"), rootMargin: "400px" };
    const watcher = new IntersectionObserver(
      (seen) => seen.some((one) => one.isIntersecting) && setNear(true),
      within,
    );
    watcher.observe(marker);
    return () => watcher.disconnect();
  };
  if (!near) return h("div", { key: "marker", mount });
  const params = { session_id: sessionId, message_id: id };
  const found = read("/v1/sessions/{session_id}/messages/{message_id}/tool-calls", params, "once");
  const calls = nest(found.data?.events ?? []);
  if (!calls.length) return null;
  const title = `${found.data?.partial ? "The last " : ""}${count(calls.length, "tool call")}`;
  const body = () =>
    h(
      "div.steps",
      null,
      calls.map((call) => callView(call, folder, true)),
    );
  return h("div.calls", { key: "calls" }, fold(`calls ${id}`, { symbol: "terminal", title }, body));
}

/** @param {Entry} call @param {string | undefined} folder @param {boolean} over @returns {View} */
function callView(call, folder, over) {
  const nested = call.nested.map((inner) => callView(inner, folder, over));
  const view = toolView({ ...call, over }, { folder, nested, folded: true });
  return h("div", { key: call.event.id }, view);
}
