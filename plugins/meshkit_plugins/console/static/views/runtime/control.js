// One connection controls a runtime, and the others observe. This tab's lease lasts while it shows it.

import { about, address, call, request, standingHeaders } from "../../host/http.js";
import { read } from "../../host/queries.js";
import { confirmFirst } from "../../ui/forms.js";
import { every, keep } from "../../ui/state.js";

const RUNTIME = "/v1/mesh/sessions/{runtime_id}";
const HEADER = "x-meshkit-control";
/** Long enough for a hidden tab, whose timers may fire only once a minute. */
const LEASE_SECONDS = 90;

/** The lease that this tab holds, if any. @type {Lease | undefined} */
let own;

/** Who else controls it, if anybody does. @param {{id: string, sessionId: string}} runtime */
export function takenBecause(runtime) {
  const launch = read(`${RUNTIME}/launch`, about(runtime));
  // Another's lease can run out with no change to announce.
  every(`controller ${runtime.id}`, 15_000, () => launch.reload());
  const controller = launch.data?.controller;
  return !!controller && controller.id !== own?.id && `${controller.name} controls this runtime`;
}

/** Takes or releases control. @param {Wire["MeshSession"]} runtime @returns {import("../../ui/controls.js").Action} */
export function controlOf(runtime) {
  const lease = keep(`lease ${runtime.id}`, (signal) => new Lease(runtime, signal));
  own = lease;
  every(`lease ${runtime.id}`, 15_000, () => lease.renew());
  const controller = read(`${RUNTIME}/launch`, about(runtime)).data?.controller;
  const needs = "runtime.control";
  if (controller && controller.id === lease.id)
    return { label: "Release control", icon: "eye", needs, run: () => lease.release() };
  lease.forgetIfReplaced(controller?.id);
  const taken = takenBecause(runtime);
  const run = () =>
    taken
      ? confirmFirst(
          "Take control?",
          `${taken}, and will only observe after this.`,
          "Take control",
          () => lease.take(true),
        )
      : lease.take(false);
  return { label: "Take control", icon: "agent", needs, run };
}

class Lease {
  /** @type {string | undefined} */
  id;
  /** The controller before this one, whom a reading that was under way may still name. @type {string | undefined} */
  #before;
  #params;

  /** @param {Wire["MeshSession"]} runtime @param {AbortSignal} signal */
  constructor(runtime, signal) {
    this.#params = about(runtime);
    const leave = () => this.release().catch(() => {}); // Otherwise it runs out.
    signal.onabort = leave;
    addEventListener("pagehide", leave, { signal });
  }

  /** @param {boolean} takeOver */
  async take(takeOver) {
    const wanted = { name: "A web console", takeOver, leaseSeconds: LEASE_SECONDS };
    const { controller, token } = await call("post", `${RUNTIME}/control`, this.#params, wanted);
    [this.id, standingHeaders[HEADER]] = [controller.id, token];
  }

  async renew() {
    if (!this.id) return;
    await call("post", `${RUNTIME}/control/renew`, this.#params).catch(
      (error) => error.passing || this.#forget(),
    );
  }

  async release() {
    if (!this.id) return;
    const released = request(address(`${RUNTIME}/control/release`, this.#params), {
      method: "POST",
      keepalive: true,
    });
    this.#forget();
    await released;
  }

  /** @param {string | undefined} controllerId */
  forgetIfReplaced(controllerId) {
    if (!this.id) this.#before = controllerId;
    else if (controllerId && controllerId !== this.#before) this.#forget();
  }

  #forget() {
    this.id = undefined;
    delete standingHeaders[HEADER];
  }
}
