// Following one runtime: its stream, and the pages before that.

import { redraw } from "../ui/state.js";
import { about, address, call } from "./http.js";
import { followWhileSeen } from "./streams.js";
import { Timeline } from "./timeline.js";

const RUNTIME = "/v1/mesh/sessions/{runtime_id}";
const KEPT = 100;
/** With more than this, a reader who has scrolled away gets no more until they return. */
const MOST_HELD = 2000;
const LATEST = "provider:";

export class Observation {
  timeline = new Timeline();
  /** Whether the stream has said anything yet. */
  ready = false;
  /** @type {import("./http.js").HostError | undefined} */
  refusal;
  #params;
  #ended = false;
  #following = true;

  /** @param {Wire["MeshSession"]} runtime */
  constructor(runtime) {
    this.#params = about(runtime);
  }

  /** @param {Wire["MeshSession"]} runtime @param {boolean} following Whether the reader is at the end. */
  follow(runtime, following) {
    this.#following = following;
    if (!following && this.timeline.size > MOST_HELD) return;
    // A stream outlasts its runtime's ending, to bring the last of it. A resumed one needs another.
    followWhileSeen(`${runtime.id} ${runtime.lifecycle.termination?.at}`, {
      url: () =>
        address(`${RUNTIME}/stream/convenience`, {
          ...this.#params,
          after: this.timeline.cursor,
          append: true,
        }),
      receive: (/** @type {Wire["Ready"] | Wire["Patch"] | Wire["Unavailable"]} */ frame) =>
        this.#apply(frame),
      lost: (error) => {
        this.refusal = error?.passing === false ? error : undefined;
        redraw();
        return !this.refusal && !(this.#ended && runtime.lifecycle.termination);
      },
    });
  }

  async loadEarlier() {
    const { timeline } = this;
    const before = timeline.earlier;
    const page = await this.#page(before);
    if (before === timeline.earlier) timeline.prepend(page);
  }

  /** @param {string | undefined} before */
  #page(before) {
    return call("get", `${RUNTIME}/events/convenience`, { ...this.#params, before, limit: 100 });
  }

  /** History shows that a turn was cut off only once another has followed it. */
  async #mendHistory() {
    const latest = await this.#page(LATEST).catch(() => undefined);
    if (latest && this.#following && this.timeline.historyIsCut)
      this.timeline.replaceHistory(latest);
    redraw();
  }

  /** @param {Wire["Ready"] | Wire["Patch"] | Wire["Unavailable"]} frame */
  #apply(frame) {
    this.#ended = frame.kind === "unavailable";
    if (frame.kind !== "unavailable") {
      this.timeline.apply(frame);
      if (this.#following) this.timeline.trim(KEPT);
      if (this.timeline.historyIsCut && endsTurn(frame)) this.#mendHistory();
    } else if (!this.ready) this.timeline.earlier = LATEST;
    this.ready = true;
    redraw();
  }
}

/** @param {Wire["Ready"] | Wire["Patch"]} frame */
const endsTurn = (frame) =>
  frame.kind === "patch" &&
  frame.operations.some((change) => change.op === "upsert" && change.event.kind === "turn-end");
