// Every view's URL. It is in the fragment, so the console works under any prefix.

import { redraw } from "./state.js";

/** @param {...(string | undefined)} parts */
export const place = (...parts) =>
  `#/${parts.flatMap((part) => (part ? encodeURIComponent(part) : [])).join("/")}`;

/** @param {string} sessionId @param {string} runtimeId */
export const runtimePlace = (sessionId, runtimeId) =>
  place("sessions", sessionId, "runtimes", runtimeId);

/** @param {string} scope A session's id, a project's, or `host`. @param {string} [actionId] @param {Record<string, string>} [filters] */
export function auditPlace(scope, actionId, filters = {}) {
  const owner = scope === "host" ? [] : [scope.startsWith("prj_") ? "projects" : "sessions", scope];
  const query = new URLSearchParams(Object.entries(filters).filter(([, value]) => value));
  return `${place(...owner, "audit", actionId)}${query.size ? `?${query}` : ""}`;
}

/** What follows the `?` in this view's URL. */
export const placeQuery = () =>
  Object.fromEntries(new URLSearchParams(location.hash.split(/\?(.*)/)[1]));

/** They are ids and plain words, so there is nothing to decode. */
export const segments = () =>
  location.hash
    .slice(2)
    .split("?")[0]
    .split("/")
    .filter((part) => /^[\w-]+$/.test(part));

/** @param {string} href */
export function go(href) {
  location.hash = href;
}

/** A move that the person didn't make, so a dialog that they have open stays. @param {string} href */
export function forward(href) {
  history.replaceState(null, "", href);
  redraw();
}
