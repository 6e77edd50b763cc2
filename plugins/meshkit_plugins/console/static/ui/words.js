// Numbers, times and names as a person reads them.

import { withTitles } from "../host/titles.js";
import { h } from "./dom.js";

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {number} amount */
export const brief = (amount) => compact.format(amount);

/** @param {number} amount @param {string} noun */
export const count = (amount, noun) => `${brief(amount)} ${noun}${amount === 1 ? "" : "s"}`;

/** @param {number} amount */
export const exact = (amount) => amount.toLocaleString("en");

/** @param {number} amount */
export const dollars = (amount) => `$${amount.toFixed(amount && amount < 0.1 ? 4 : 2)}`;

/** What was spent, if that is known. @param {Pick<Wire["Usage"], "costUsd" | "costEstimated">} usage */
export const cost = ({ costUsd, costEstimated }) =>
  costUsd ? `${costEstimated ? "about " : ""}${dollars(costUsd)}` : "";

/** @param {Wire["Diagnostic"]} failure */
export const failureText = ({ message, code, retryAt }) =>
  [
    code && code !== "other" && `${label(code)}:`,
    message,
    retryAt && `(until ${new Date(retryAt).toLocaleString()})`,
  ]
    .filter(Boolean)
    .join(" ");

/** @param {string} at */
export const moment = (at) => calendar.format(new Date(at));

/** @param {number} bytes */
export const fileSize = (bytes) =>
  bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;

/** @param {number} milliseconds */
export const duration = (milliseconds) =>
  milliseconds < 1000 ? `${milliseconds} ms` : `${(milliseconds / 1000).toFixed(1)} s`;

/** `in_progress` gives `In progress`. @param {string} word */
export const label = (word) => word.charAt(0).toUpperCase() + word.slice(1).replace(/[_-]/g, " ");

/** A host's message, which starts in lower case, has ids, and marks commands with backticks. @param {string} text */
export const sentence = (text) =>
  text
    .replace(/^[a-z](?![a-z]*_)/, (letter) => letter.toUpperCase())
    .split("`")
    .map((part, index) => (index % 2 ? h("code", null, part) : withTitles(part)));

/** @param {{title: string}} record */
export const titleOf = (record) => record.title.trim() || "Untitled";

/** @param {string | null | undefined} at */
export function time(at) {
  const date = new Date(at ?? Number.NaN);
  if (Number.isNaN(+date)) return null;
  const today = date.toDateString() === new Date().toDateString();
  return h("time", { datetime: at, title: at }, (today ? clock : calendar).format(date));
}

/** A path as seen from a folder, if it lies there. @param {string | undefined} folder @param {string} path */
export const within = (folder, path) =>
  folder && path.startsWith(`${folder}/`) ? path.slice(folder.length + 1) : path;
