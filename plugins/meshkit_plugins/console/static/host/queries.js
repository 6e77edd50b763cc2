// Reading. A view asks for what it shows as it draws, and that is read again when the host changes.

import { keep, pause, redraw } from "../ui/state.js";
import { address, HostError, request } from "./http.js";
import { follow } from "./streams.js";

const REST = 250;
/** @type {Set<Query<unknown>>} */
const shown = new Set();

/** @template T */
export class Query {
  /** The latest reply. It stays while the host is away. @type {T | undefined} */
  data;
  /** @type {HostError | undefined} */
  error;
  #load;
  #last = Promise.resolve();
  /** @type {Promise<void> | undefined} */
  #next;

  /** @param {() => Promise<T>} load @param {Freshness} freshness */
  constructor(load, freshness) {
    this.#load = load;
    this.freshness = freshness;
  }

  /** Settles once a reading that began after this call is over. */
  reload() {
    this.#next ??= this.#last.then(async () => {
      this.#next = undefined;
      try {
        [this.data, this.error] = [await this.#load(), undefined];
      } catch (error) {
        this.error = error instanceof HostError ? error : new HostError("The reply was cut.", 0);
        if (!this.error.passing) this.data = undefined;
      }
      redraw();
    });
    this.#last = this.#next;
    return this.#next;
  }
}

/** @typedef {"live" | "once" | "even-hidden"} Freshness */

/** @template T @param {string} key @param {() => Promise<T>} load @param {Freshness} [freshness] */
export function query(key, load, freshness = "live") {
  return keep(`query ${key}`, (signal) => {
    const made = new Query(load, freshness);
    shown.add(made);
    signal.onabort = () => shown.delete(made);
    made.reload();
    return made;
  });
}

/**
 * @template {Route<"get">} P
 * @param {P} path
 * @param {Params<"get", P>} params
 * @param {Freshness} [freshness]
 * @returns {Query<Reply<"get", P>>}
 */
export function read(path, params, freshness) {
  const url = address(path, params);
  return query(url, async () => (await request(url)).json(), freshness);
}

export async function refresh() {
  const stale = [...shown].filter(({ freshness, error }) =>
    document.hidden ? freshness === "even-hidden" : freshness !== "once" || error?.passing,
  );
  await Promise.all(stale.map((one) => one.reload()));
}

/** Whether the host answers. One tab follows its changes, and tells the others. */
export function followHost() {
  return keep("host", (signal) => {
    const host = { online: true };
    const tabs = navigator.locks && new BroadcastChannel(address("/v1/changes", {}));
    let [changed, refreshing] = [false, false];

    /** @param {boolean} online */
    async function hear(online) {
      host.online = changed = online;
      redraw();
      if (refreshing) return;
      for (refreshing = true; changed; await pause(REST)) {
        changed = false;
        await refresh();
      }
      refreshing = false;
    }

    /** @param {boolean} online */
    function tell(online) {
      tabs?.postMessage(online);
      hear(online);
      return true;
    }

    const url = () => address("/v1/changes", {});
    const lead = () => follow({ url, receive: () => tell(true), lost: () => tell(false) }, signal);
    if (tabs) {
      tabs.onmessage = ({ data }) => hear(data);
      signal.addEventListener("abort", () => tabs.close());
      navigator.locks.request(tabs.name, { signal }, lead).catch(() => {});
    } else lead(); // A page that isn't on localhost or HTTPS has no locks.
    document.addEventListener("visibilitychange", () => hear(host.online), { signal });
    return host;
  });
}
