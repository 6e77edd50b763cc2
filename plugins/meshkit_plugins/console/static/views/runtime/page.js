// One runtime: what it does, as it does it, and its controls.

import { about, call } from "../../host/http.js";
import { Observation } from "../../host/observation.js";
import { read } from "../../host/queries.js";
import { launches, memberName, sessionById } from "../../host/records.js";
import { composer } from "../../ui/composer.js";
import { button } from "../../ui/controls.js";
import { openDialog } from "../../ui/dialogs.js";
import { h } from "../../ui/dom.js";
import { empty, facts, loaded, notice, skeleton } from "../../ui/parts.js";
import { place } from "../../ui/places.js";
import { Scroller } from "../../ui/scroller.js";
import { keep, local } from "../../ui/state.js";
import { literal } from "../../ui/text.js";
import { label, time, titleOf } from "../../ui/words.js";
import { waitingIn } from "../inbox.js";
import { closedBecause } from "../session/closed.js";
import { mismatchNotice, resuming, startingFresh } from "../session/launching.js";
import { healthView } from "../session/members.js";
import { stopping } from "../session/membership.js";
import { projectTrail } from "../shell.js";
import { controlOf, takenBecause } from "./control.js";
import { eventsView } from "./events.js";
import { queueView } from "./queue.js";
import { settingsBar } from "./settings.js";
import { onTerminal, terminalView } from "./terminal.js";

/** @typedef {Wire["MeshSession"]} Runtime */

const RUNTIME = "/v1/mesh/sessions/{runtime_id}";

/** @param {string} sessionId @param {string} id @returns {import("../shell.js").Page} */
export function runtimePage(sessionId, id) {
  const found = read(RUNTIME, about({ id, sessionId }));
  const [runtime, session] = [found.data?.session, sessionById(sessionId)];
  const name =
    memberName(session?.projectId, runtime?.projectMemberId) ?? runtime?.agentName ?? "Runtime";
  return {
    title: name,
    trail: [
      ...projectTrail(session),
      { text: session ? titleOf(session) : "Session", href: place("sessions", sessionId) },
    ],
    status: runtime && healthView(healthOf(runtime), runtime),
    actions: runtime && controls(runtime),
    body: loaded(found, ({ session: runtime }) => activity(runtime, name)),
  };
}

/** @param {Runtime} runtime */
function healthOf({ lifecycle, activity, pendingApprovalCount }) {
  const state = activity.state === "running" ? "working" : activity.state;
  return lifecycle.termination?.kind ?? (pendingApprovalCount ? "needs approval" : state);
}

/** @param {Runtime} runtime */
function controls(runtime) {
  const details = button({
    label: "Details",
    icon: "info",
    look: "quiet small icon-only",
    run: () => showDetails(runtime),
  });
  const [byTurns, showTurns] = turnsShown(runtime);
  const flip =
    onTerminal(runtime) &&
    button({
      label: byTurns ? "Show the screen" : "Show the turns",
      icon: byTurns ? "terminal" : "message",
      look: "quiet small icon-only",
      run: () => showTurns(!byTurns),
    });
  const running = !runtime.lifecycle.termination && [
    controlOf(runtime),
    runtime.capabilities.interrupt && interrupting(runtime),
    { ...stopping(runtime), unless: takenBecause(runtime) },
  ];
  return [
    (running || []).map((action) => action && button({ ...action, look: "small" })),
    flip,
    details,
  ];
}

/** @param {Runtime} runtime */
const turnsShown = (runtime) => local(`turns ${runtime.id}`, !onTerminal(runtime));

/** On a terminal it is Ctrl-C, which needs no turn. @param {Runtime} runtime @returns {import("../../ui/controls.js").Action} */
function interrupting(runtime) {
  const byKey = runtime.controls.includes("keys");
  const idle = !byKey && runtime.activity.state !== "running";
  return {
    label: "Interrupt",
    icon: "pause",
    needs: "runtime.control",
    unless: takenBecause(runtime) || (idle && "No turn is running"),
    run: () =>
      byKey
        ? call("post", `${RUNTIME}/keys`, about(runtime), { keys: "\x03" })
        : call("post", `${RUNTIME}/interrupt`, about(runtime)),
  };
}

/** @param {Runtime} runtime */
function showDetails(runtime) {
  const body = () =>
    h(
      "div.dialog-body",
      null,
      facts([
        ["Agent", runtime.agentName],
        ["Provider", runtime.provider],
        ["Folder", literal(runtime.workingPath)],
        ["Roots", label(runtime.sandbox)],
        ["Approvals", label(runtime.approvals)],
        ["Started", time(runtime.startedAt)],
        ["Conversation", literal(runtime.providerSessionRef)],
        ["Runtime", literal(runtime.id)],
      ]),
    );
  openDialog({ title: "Details", body });
}

/** @param {Runtime} runtime @param {string} name */
function activity(runtime, name) {
  const scroller = keep(`scroller ${runtime.id}`, () => new Scroller());
  const [byTurns] = turnsShown(runtime);
  return h(
    "div.activity",
    null,
    byTurns ? timelineView(runtime, name, scroller) : terminalView(runtime),
    h(
      "div.dock",
      { class: !byTurns && "wide" },
      mismatchNotice(runtime.sessionId, runtime.id),
      waitingIn(runtime),
      queueView(runtime),
      runtime.lifecycle.termination
        ? ending(runtime, name)
        : [prompt(runtime, name, scroller), !onTerminal(runtime) && settingsBar(runtime)],
    ),
  );
}

/** @param {Runtime} runtime @param {string} name @param {Scroller} scroller */
function timelineView(runtime, name, scroller) {
  const observation = keep(`observation ${runtime.id}`, () => new Observation(runtime));
  observation.follow(runtime, scroller.following);
  const { timeline, ready, refusal } = observation;
  if (refusal) return empty("eye", "You can't watch this runtime", refusal.message);
  if (!ready) return skeleton();
  if (!timeline.size && !timeline.earlier)
    return empty(
      "spark",
      "No turns yet",
      `What ${name} thinks, runs and says shows here as it happens.`,
    );
  const earlier = !!timeline.earlier && (() => observation.loadEarlier());
  return scroller.view("Timeline", earlier, eventsView(runtime, name, timeline.events));
}

/** @param {Runtime} runtime @param {string} name */
function ending(runtime, name) {
  const { kind, error } = runtime.lifecycle.termination ?? {};
  const text = error?.message ?? `This runtime has ${kind}.`;
  return notice(
    kind === "failed" ? "warn" : "",
    text,
    waysOn(runtime, name).map((action) => button({ ...action, look: "small" })),
  );
}

/** @param {Runtime} runtime @param {string} name @returns {import("../../ui/controls.js").Action[]} */
function waysOn(runtime, name) {
  const { id, sessionId, projectMemberId, capabilities } = runtime;
  if (!projectMemberId) {
    const run = () => call("post", `${RUNTIME}/resume`, about(runtime));
    return capabilities.runtimeRestoration
      ? [{ label: "Resume", icon: "play", needs: "runtime.launch", run }]
      : [];
  }
  const current = launches(sessionId).data?.launches.some(
    (one) => one.current && one.runtime.id === id,
  );
  const member = { id: projectMemberId, name, runtime };
  return current ? [startingFresh(sessionId, member), resuming(sessionId, member)] : [];
}

/** @param {Runtime} runtime @param {string} name @param {Scroller} scroller */
function prompt(runtime, name, scroller) {
  const running = runtime.activity.state === "running";
  const [queueing, setQueueing] = local(`queue ${runtime.id}`, false);
  const steerable = running && runtime.capabilities.steer;
  const steering = steerable && !queueing;
  const checkbox = h("input", {
    type: "checkbox",
    checked: queueing,
    onchange: () => setQueueing(!queueing),
  });
  const invitation = onTerminal(runtime)
    ? "Or send a command as a turn"
    : `Prompt ${name} directly`;
  return composer({
    id: runtime.id,
    label: "Prompt",
    placeholder: steering ? `Steer ${name} in this turn` : invitation,
    verb: steering ? "Steer" : running ? "Queue" : "Send",
    takesEmpty: runtime.controls.includes("keys"),
    needs: "runtime.control",
    unless: takenBecause(runtime) || closedBecause(sessionById(runtime.sessionId)),
    tools: steerable && h("label.row.muted", null, checkbox, "Wait for the turn to end"),
    async send(input, key) {
      if (!input) return call("post", `${RUNTIME}/keys`, about(runtime), { keys: "\r" });
      const post = (/** @type {"steer" | "input"} */ route) =>
        call("post", `${RUNTIME}/${route}`, about(runtime), { input }, key);
      await post(steering ? "steer" : "input").catch((error) => {
        if (error.type !== "NoActiveTurn") throw error;
        return post("input"); // The turn has ended meanwhile, so this begins the next.
      });
      scroller.toEnd();
    },
  });
}
