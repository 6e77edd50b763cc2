// Every view's URL. It is in the fragment, so the console works under any prefix.

import { redraw } from "./state.js";

/** @param {...(string | undefined)} parts */
export const place = (...parts) =>
  `#/${parts.flatMap((part) => (part ? encodeURIComponent(part) : [])).join("/")}`;

/** @param {string} sessionId @param {string} runtimeId */
export const runtimePlace = (sessionId, runtimeId) =>
  place("sessions", sessionId, "runtimes", runtimeId);

/** They are ids and plain words, so there is nothing to decode. */
export const segments = () =>
  location.hash
    .slice(2)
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
