import { h } from "./dom.js";

/** @param {number} x @param {number} y @param {number} r */
const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const ROUND = ring(8, 8, 6);
const FRAME = "M3.5 2.5h9l1.5 1.5v8l-1.5 1.5h-9L2 12V4z";

// Strokes on a grid of 16 by 16.
const PATHS = {
  agent: `${ring(8, 5.5, 2.75)}M2.75 14c.5-2.5 2.5-3.5 5.25-3.5s4.75 1 5.25 3.5`,
  alert: "M8 2.2l6.3 11.3H1.7zM8 6.5v3M8 11.5v.01",
  archive: "M2 3h12v3H2zM3 6v7h10V6M6.5 8.5h3",
  attach:
    "M13 7.5l-5 5a3.2 3.2 0 0 1-4.5-4.5l5.2-5.2a2.1 2.1 0 0 1 3 3L6.6 10.9a1 1 0 0 1-1.5-1.5L9.5 5",
  audit: "M8 1.8l5.2 2V8c0 3-2.2 5.2-5.2 6.2C5 13.2 2.8 11 2.8 8V3.8zM5.8 8l1.6 1.6 2.9-3",
  board: "M2 2.5h3v11H2zM6.5 2.5h3v7h-3zM11 2.5h3v9h-3z",
  check: "M3 8.5l3.3 3.3L13 4.5",
  chevron: "M6 4l4 4-4 4",
  close: "M4 4l8 8M12 4l-8 8",
  code: "M5.5 4.5L2 8l3.5 3.5M10.5 4.5L14 8l-3.5 3.5",
  down: "M8 3v10M4 9l4 4 4-4",
  edit: "M2.5 13.5l.7-3.2 7.6-7.6 2.5 2.5-7.6 7.6zM9.3 4.2l2.5 2.5",
  eye: `M1.5 8C3 5 5.3 3.5 8 3.5S13 5 14.5 8C13 11 10.7 12.5 8 12.5S3 11 1.5 8z${ring(8, 8, 1.8)}`,
  file: "M3.5 2h5.5l3.5 3.5V14h-9zM9 2v3.5h3.5",
  flag: "M3.5 14V2.5h9l-2 3 2 3h-9",
  folder: "M2 3.5h4l1.5 1.8H14v7.7H2z",
  inbox: "M2 9l1.8-6h8.4L14 9v4H2zM2 9h3.5l1 1.7h3l1-1.7H14",
  info: `${ROUND}M8 7.5V11M8 5.2v.01`,
  leave: "M6.5 2.5H3v11h3.5M7 8h7M11.5 5.5L14 8l-2.5 2.5",
  menu: "M2.5 4h11M2.5 8h11M2.5 12h11",
  message: "M2 3h12v8.5H7.5L4.5 14v-2.5H2z",
  more: `${ring(3.2, 8, 0.5)}${ring(8, 8, 0.5)}${ring(12.8, 8, 0.5)}`,
  pause: "M5.5 3.5v9M10.5 3.5v9",
  plan: "M2 4.2l1.3 1.3L5.5 3M2 10.7L3.3 12l2.2-2.5M8 4.5h6M8 11h6",
  play: "M4.5 3l8.5 5-8.5 5z",
  plug: "M6 2v3M10 2v3M4 5h8v2.5a4 4 0 0 1-8 0zM8 11.5V14",
  plus: "M8 3v10M3 8h10",
  refresh: "M13.3 9a5.4 5.4 0 1 1-1.2-4.5L13.5 6M13.5 2.5V6H10",
  reply: "M6 3.5L2.5 7 6 10.5M2.5 7H10a3.5 3.5 0 0 1 3.5 3.5V12",
  spark: "M8 2l1.5 4.5L14 8l-4.5 1.5L8 14 6.5 9.5 2 8l4.5-1.5z",
  stop: "M4 4h8v8H4z",
  terminal: `${FRAME}M5 6l2 2-2 2M8.5 10.3H11`,
  theme: `${ROUND}M8 2v12M8 5.5l2.8-2.8M8 9.5l5-5M8.5 13L14 7.5`,
  trash: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9",
  up: "M8 13V3M4 7l4-4 4 4",
  usage: "M2 13.5h12M4 11V8M8 11V3M12 11V6",
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export const icon = (name) =>
  h(
    `svg.icon.${name}-icon`,
    { viewBox: "0 0 16 16", "aria-hidden": true },
    h("path", { d: PATHS[name] }),
  );
