// Small pieces that many views share.

import { button } from "./controls.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { sentence } from "./words.js";

/** @typedef {"" | "good" | "warn" | "bad" | "accent"} Tone */

/** @param {string} text @param {Tone} [tone] */
export const badge = (text, tone = "") => h("span.badge", { class: tone }, text);

/** Its colour follows from the name, so a member looks the same everywhere. @param {string} name */
export function avatar(name) {
  const hue = [...name].reduce((sum, letter) => (sum * 31 + (letter.codePointAt(0) ?? 0)) % 359, 7);
  return h("span.avatar", { "--hue": hue, "aria-hidden": true }, [...name][0]?.toUpperCase());
}

/** @param {Tone} tone @param {string} text @param {...View} actions */
export const notice = (tone, text, ...actions) =>
  h(
    "div.notice",
    { class: tone, role: tone === "bad" ? "alert" : undefined },
    icon(tone === "bad" || tone === "warn" ? "alert" : tone === "good" ? "check" : "info"),
    h("p", null, sentence(text)),
    actions,
  );

/** @param {import("./icons.js").IconName} name @param {string} title @param {string} text @param {...View} actions */
export const empty = (name, title, text, ...actions) =>
  h(
    "div.empty",
    null,
    h("span.empty-icon", null, icon(name)),
    h("h2", null, title),
    h("p", null, sentence(text)),
    actions.length > 0 && h("div.row", null, actions),
  );

export const skeleton = () =>
  h("div.skeleton", { role: "status", "aria-label": "Loading" }, h("i"), h("i"), h("i"));

/**
 * The view of a query's data, or of its absence.
 * @template T
 * @param {import("../host/queries.js").Query<T>} query
 * @param {(data: T) => View} view
 */
export function loaded(query, view) {
  if (query.data !== undefined) return view(query.data);
  if (!query.error) return skeleton();
  const { status, message } = query.error;
  const start = h("a.button", { href: "#/" }, "Go to the start");
  if (status === 404) return empty("alert", "This isn't here", "It may have been deleted.", start);
  if (status === 403) return empty("alert", "You can't see this", message);
  const retry = button({ label: "Try again", icon: "refresh", run: () => query.reload() });
  return empty("alert", "This didn't load", message, retry);
}

/** @param {string} title @param {View} actions @param {...View} content */
export const section = (title, actions, ...content) =>
  h("section.section", null, h("header", null, h("h2", null, title), actions), content);

/** @param {[string, View][]} rows Those with no value are left out. */
export const facts = (rows) =>
  h(
    "dl.facts",
    null,
    rows.map(([name, value]) => !!value && [h("dt", null, name), h("dd", null, value)]),
  );

/** Nothing, if there are none. @param {View[]} items */
export const bullets = (items) =>
  items.length > 0 &&
  h(
    "ul.bullets",
    null,
    items.map((item) => h("li", null, item)),
  );
