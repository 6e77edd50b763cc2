// What a person has written and not yet sent. It outlasts its view, and a reload of the tab.

import { idempotencyKey } from "../host/http.js";
import { redraw } from "./state.js";

const WEEK = 7 * 86_400_000;

/** @type {Map<string, Draft>} */
const drafts = new Map();

/** @param {string} id */
export function draftOf(id) {
  const draft = drafts.get(id) ?? new Draft(`meshkit.drafts.${id}`);
  drafts.set(id, draft);
  return draft;
}

/** @typedef {{id: string, author: string, text: string}} Quoted */

export class Draft {
  text = "";
  /** The message that it answers. @type {Quoted | undefined} */
  reply;
  /** @type {File[]} */
  files = [];
  /** The same until the draft changes, so that sending it again makes no second message. */
  key = idempotencyKey();
  #sending = false;
  #name;
  /** Where its files are kept. @type {[number, string] | undefined} */
  #shelf;
  /** @type {Promise<unknown> | undefined} */
  #loading;

  /** @param {string} name */
  constructor(name) {
    this.#name = name;
    const { shelf, ...stored } = JSON.parse(sessionStorage.getItem(name) ?? "{}");
    Object.assign(this, stored);
    this.#shelf = shelf;
    if (shelf)
      this.#loading = withShelves((shelves) => shelves.get(shelf)).then((files) => {
        this.files = [...(files ?? []), ...this.files];
        redraw();
      });
  }

  /** @param {Partial<Pick<Draft, "text" | "reply" | "files">>} changes */
  change(changes) {
    Object.assign(this, changes, { key: idempotencyKey() });
    if (changes.files) this.#shelve(changes.files);
    const { text, reply, key } = this;
    const whole = JSON.stringify({ text, reply, key, shelf: this.#shelf });
    redraw();
    sessionStorage.removeItem(this.#name);
    try {
      if (text || reply || this.#shelf) sessionStorage.setItem(this.#name, whole);
    } catch {
      // It is over the browser's quota, and lasts until a reload.
    }
  }

  /** Sends it, and then takes what was sent out of it. @param {(draft: Draft) => Promise<unknown>} deliver */
  async send(deliver) {
    if (this.#sending) return;
    this.#sending = true;
    try {
      if (this.#loading) await this.#loading;
      const { text, reply, files } = this;
      await deliver(this);
      this.change({
        text: this.text.startsWith(text) ? this.text.slice(text.length) : this.text,
        reply: this.reply === reply ? undefined : this.reply,
        files: this.files.filter((file) => !files.includes(file)),
      });
    } finally {
      this.#sending = false;
    }
  }

  /** @param {File[]} files */
  #shelve(files) {
    const old = this.#shelf;
    /** @type {[number, string] | undefined} */
    const shelf = files.length ? [Date.now(), this.key] : undefined;
    this.#shelf = shelf;
    if (old) withShelves((shelves) => shelves.delete(old));
    if (shelf) withShelves((shelves) => shelves.put(files, shelf));
  }
}

/**
 * Files are too large for a tab's own storage. Those of a tab that was closed go after a week.
 * @param {(shelves: IDBObjectStore) => IDBRequest} use
 * @returns {Promise<File[] | undefined>} Nothing, where the browser refuses to store them.
 */
const withShelves = (use) =>
  new Promise((resolve) => {
    const opening = indexedDB.open("meshkit.drafts");
    opening.onupgradeneeded = () => opening.result.createObjectStore("files");
    opening.onerror = () => resolve(undefined);
    opening.onsuccess = () => {
      const shelves = opening.result.transaction("files", "readwrite").objectStore("files");
      shelves.delete(IDBKeyRange.upperBound([Date.now() - WEEK]));
      const request = use(shelves);
      request.onsuccess = () => resolve(request.result);
      request.onerror = () => resolve(undefined);
      opening.result.close();
    };
  });
