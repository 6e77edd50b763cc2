// The reducer of the convenience view, as `meshkit.Timeline` is in Python: stream frames and earlier
// pages in, one ordered list of events out. This one can also forget, so that memory stays flat.

/** @typedef {Wire["Event"]} Event */

export class Timeline {
  /** Where the stream resumes. @type {string | undefined} */
  cursor;
  /** Where the page before all that is held begins. @type {string | undefined} */
  earlier;
  /** @type {string | undefined} */
  #epoch;
  #arrivals = 0;
  /** @type {Map<string, {event: Event, position: number, arrival: number}>} */
  #live = new Map();
  /** Newest first. @type {Map<string, Event>} */
  #settled = new Map();
  /** @type {Set<string>} */
  #removed = new Set();

  /** @param {Wire["Ready"] | Wire["Patch"]} frame */
  apply(frame) {
    if (frame.kind === "patch") for (const operation of frame.operations) this.#change(operation);
    else if (frame.observationEpoch !== this.#epoch || !this.cursor || frame.cursorIgnored) {
      for (const held of [this.#live, this.#settled, this.#removed]) held.clear();
      this.#epoch = frame.observationEpoch ?? undefined;
      this.earlier = frame.eventsBefore ?? undefined;
    }
    this.cursor = frame.cursor ?? undefined;
  }

  /** @param {Wire["EventPage"]} page */
  prepend(page) {
    for (const operation of page.frames.flatMap((patch) => patch.operations).reverse()) {
      if (operation.op !== "upsert" || this.#removed.has(operation.event.id)) continue;
      const { id } = operation.event;
      const position = this.#birth(operation.event);
      if (position !== undefined) {
        // What the stream has sent is kept: its later appends build on exactly that.
        const event = this.#live.get(id)?.event ?? operation.event;
        this.#live.set(id, { event, position, arrival: -++this.#arrivals });
      } else if (!this.#settled.has(id)) this.#settled.set(id, operation.event);
    }
    this.earlier = page.nextCursor ?? undefined;
  }

  /** Whether history stopped in mid-turn when it was read, as after a crash. */
  get historyIsCut() {
    const [newest] = this.#settled.values();
    return !!newest && newest.kind !== "turn-end";
  }

  /** @param {Wire["EventPage"]} latest */
  replaceHistory(latest) {
    this.#settled.clear();
    this.prepend(latest);
  }

  /** Once it holds twice as many, forgets all but the newest. Paging brings them back. @param {number} count */
  trim(count) {
    if (this.#live.size < 2 * count) return;
    const ordered = this.#ordered();
    const first = ordered[ordered.length - count];
    for (const { event, position } of ordered) {
      if (position < first.position && !event.streaming) this.#live.delete(event.id);
    }
    this.#settled.clear();
    this.#removed.clear();
    this.earlier = first.event.provenance.contractEvents[0].cursor ?? undefined;
  }

  get size() {
    return this.#live.size + this.#settled.size;
  }

  /** Oldest first. One that only history has goes behind the nearest earlier one that both have. */
  get events() {
    /** @type {Event[]} */
    const events = [];
    /** @type {Map<string, Event[]>} */
    const behind = new Map();
    let run = events;
    for (const event of [...this.#settled.values()].reverse()) {
      if (this.#live.has(event.id)) {
        run = [];
        behind.set(event.id, run);
      } else run.push(event);
    }
    return events.concat(
      this.#ordered().flatMap(({ event }) => [event, ...(behind.get(event.id) ?? [])]),
    );
  }

  #ordered() {
    return [...this.#live.values()].sort(
      (a, b) => a.position - b.position || a.arrival - b.arrival,
    );
  }

  /** @param {Wire["Patch"]["operations"][number]} operation */
  #change(operation) {
    if (operation.op === "upsert") {
      const { event } = operation;
      const [held, position] = [this.#live.get(event.id), this.#birth(event) ?? 0];
      const arrival = held?.position === position ? held.arrival : ++this.#arrivals;
      this.#live.set(event.id, { event, position, arrival });
      this.#removed.delete(event.id);
    } else if (operation.op === "append") {
      const held = this.#live.get(operation.eventId);
      if (held) held.event = { ...held.event, text: (held.event.text ?? "") + operation.text };
    } else {
      this.#live.delete(operation.eventId);
      this.#settled.delete(operation.eventId);
      this.#removed.add(operation.eventId);
    }
  }

  /** Where in this epoch an event first appeared. Nothing else looks into a cursor. @param {Event} event */
  #birth(event) {
    const [form, epoch, position] = event.provenance.contractEvents[0].cursor?.split(":") ?? [];
    return form === "live" && decodeURIComponent(epoch) === this.#epoch ? +position : undefined;
  }
}
