// A session's messages and its running turns: its UI stream, and the pages before that.

import { redraw } from "../ui/state.js";
import { address, call } from "./http.js";
import { followWhileSeen } from "./streams.js";
import { Timeline } from "./timeline.js";

/** @typedef {Wire["UiSnapshot"] | Wire["UiUpsert"] | Wire["UiRemove"] | Wire["UiActivity"]} Frame */

const KEPT = 200;
const KEPT_EVENTS = 50;

export class Transcript {
  ready = false;
  /** @type {string | undefined} */
  earlier;
  /** Oldest first. @type {(Wire["MessageItem"] | Wire["SystemItem"])[]} */
  items = [];
  /** By runtime. @type {Map<string, {inputId: string, startedAt: string, timeline: Timeline}>} */
  turns = new Map();
  #params;
  #mayForget = true;

  /** @param {string} sessionId */
  constructor(sessionId) {
    this.#params = { session_id: sessionId };
  }

  /** @param {boolean} mayForget Whether the oldest messages are out of the reader's sight. */
  follow(mayForget) {
    this.#mayForget = mayForget;
    followWhileSeen(this.#params.session_id, {
      url: () =>
        address("/v1/sessions/{session_id}/ui-stream", { ...this.#params, activity: true }),
      receive: (/** @type {Frame} */ frame) => this.#apply(frame),
      lost: (error) => error?.passing ?? true,
    });
  }

  async loadEarlier() {
    const before = this.earlier;
    const page = await call("get", "/v1/sessions/{session_id}/ui-items", {
      ...this.#params,
      before,
    });
    if (before !== this.earlier) return;
    this.#merge(page.items);
    this.earlier = page.olderCursor ?? undefined;
  }

  /** @param {Frame} frame */
  #apply(frame) {
    if (frame.kind === "activity") this.#advance(frame);
    else if (frame.kind === "snapshot") {
      this.turns.clear();
      // Where it joins on to what is held, the reader keeps the earlier pages and their place.
      if (!this.items.some(({ id }) => id === frame.items[0]?.id)) {
        this.items = [];
        this.earlier = frame.oldestCursor ?? undefined;
      }
      this.#merge(frame.items);
      this.ready = true;
    } else if (frame.kind === "upsert") {
      this.#merge([frame.item]);
      if (this.#mayForget && this.items.length > 2 * KEPT) {
        this.items = this.items.slice(-KEPT);
        this.earlier = this.items[0].id;
      }
    } else this.items = this.items.filter(({ id }) => id !== frame.target.id);
    redraw();
  }

  /** @param {Wire["UiActivity"]} activity */
  #advance({ inputId, meshSessionId, startedAt, frame }) {
    if (frame.kind === "ready")
      this.turns.set(meshSessionId, { inputId, startedAt, timeline: new Timeline() });
    const turn = this.turns.get(meshSessionId);
    if (turn?.inputId !== inputId) return;
    if (frame.kind === "unavailable") this.turns.delete(meshSessionId);
    else {
      turn.timeline.apply(frame);
      turn.timeline.trim(KEPT_EVENTS);
    }
  }

  /** Approvals and questions are left to the inbox, which has them in full. @param {Wire["UiPage"]["items"]} items */
  #merge(items) {
    const messages = items.filter((item) => item.kind === "message" || item.kind === "system");
    const byId = new Map([...this.items, ...messages].map((item) => [item.id, item]));
    this.items = [...byId.values()].sort((a, b) => (a.seq < b.seq ? -1 : 1));
  }
}
