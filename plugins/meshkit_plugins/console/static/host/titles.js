// What people call the records that ids name. All that a page shows are read in one request.

import { keep } from "../ui/state.js";
import { call } from "./http.js";
import { query } from "./queries.js";

const AT_ONCE = 200;
/** @type {Record<string, string>} */
const KINDS = {
  prj: "project",
  ses: "session",
  pmem: "member",
  mesh: "runtime",
  todo: "task",
  msn: "mission",
  dec: "decision",
  ask: "request",
  tok: "token",
  act: "action",
};
const ID = new RegExp(
  `(?<![\\w/])(?:${Object.keys(KINDS).join("|")})_[0-9a-zA-Z]{12}(?![\\w/])`,
  "g",
);

/** @type {Set<string>} */
const shown = new Set();
/** Null for a record that is gone. @type {Map<string, string | null>} */
const known = new Map();

async function load() {
  const ids = [...shown];
  while (ids.length) {
    const id = ids.splice(0, AT_ONCE);
    const { titles } = await call("get", "/v1/titles", { id });
    for (const one of id) known.set(one, titles[one] ?? null);
  }
  return known;
}

/** A record's title. What is no record's id, such as `operator`, stays as it is. @param {string} id */
export function titleFor(id) {
  if (id.match(ID)?.[0] !== id) return id;
  const titles = query("titles", load);
  keep(`title ${id}`, (signal) => {
    shown.add(id);
    signal.onabort = () => shown.delete(id);
    titles.reload();
  });
  const title = known.get(id);
  if (title === null) return `a deleted ${KINDS[id.split("_")[0]]}`;
  return title === undefined ? "…" : title.trim() || "Untitled";
}

/** A sentence of the host's, with a title for each id in it. @param {string} text */
export const withTitles = (text) =>
  text.replace(ID, (id) => {
    const title = titleFor(id).replaceAll("\n", " ↵ ");
    return known.get(id) ? `“${title.length > 60 ? `${title.slice(0, 59)}…` : title}”` : title;
  });
