// A view is a description of elements. Drawing it changes only what differs from the last time, so
// focus, selection, scrolling and typed text survive. A string is always text, and never markup.

const SVG = "http://www.w3.org/2000/svg";
const identity = { createHTML: (/** @type {string} */ html) => html };
const policy = window.trustedTypes?.createPolicy("formatted", identity) ?? identity;

/** Controls, and the marks that would make a browser show a text in another order than it has. */
const MISLEADING = /(?![\t\n\r])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/** @param {string} character */
export const spelledOut = (character) =>
  `⟨U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}⟩`;

/** @typedef {{key: string, text?: string, props: Props, unmount?: () => void}} Drawn */
/** @type {WeakMap<Node, Drawn>} */
const drawn = new WeakMap();

/**
 * Beside attributes and `on…` handlers, the props may hold a `key` that identifies the element
 * among its siblings, `mount(element)`, which may return its undoing, and `formatted`, which takes
 * HTML from the console's own routes and from nowhere else.
 * @param {string} selector Such as `button.primary`.
 * @param {Props | null} [props]
 * @param {...View} children
 * @returns {Tag}
 */
export function h(selector, props, ...children) {
  const [name, ...classes] = selector.split(".");
  const all = [...classes, props?.class].filter(Boolean).join(" ");
  return { name, props: { ...props, class: all || undefined }, children };
}

/** @param {Element} parent @param {View} view */
export function draw(parent, view) {
  /** @type {(() => void)[]} */
  const mounts = [];
  drawChildren(parent, view, mounts);
  for (const mount of mounts) mount();
}

/** @param {Element} parent @param {View} view @param {(() => void)[]} mounts */
function drawChildren(parent, view, mounts) {
  const wanted = flatten(view, "", new Map());
  /** @type {Map<string, ChildNode>} */
  const kept = new Map();
  for (const node of [...parent.childNodes]) {
    const key = drawn.get(node)?.key;
    if (key !== undefined && wanted.has(key)) kept.set(key, node);
    else discard(node);
  }
  let next = parent.firstChild;
  for (const [key, child] of wanted) {
    const node = kept.get(key) ?? create(parent, key, child, mounts);
    if (typeof child !== "string") update(/** @type {HTMLElement} */ (node), child, mounts);
    else write(node, child, parent);
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** @param {View} view @param {string} place @param {Map<string, Tag | string>} found */
function flatten(view, place, found) {
  if (Array.isArray(view)) {
    for (const [index, child] of view.entries()) flatten(child, `${place}.${index}`, found);
  } else if (typeof view === "object" && view) {
    found.set(`${view.name} ${view.props.key ?? place}`, view);
  } else if (view || view === 0) {
    found.set(place, String(view));
  }
  return found;
}

/** @param {Element} parent @param {string} key @param {Tag | string} child @param {(() => void)[]} mounts */
function create(parent, key, child, mounts) {
  /** @type {Drawn} */
  const state = { key, props: {} };
  /** @type {ChildNode} */
  let node;
  if (typeof child === "string") node = document.createTextNode("");
  else {
    const namespace = child.name === "svg" ? SVG : parent.namespaceURI;
    node = document.createElementNS(namespace, child.name);
    if (child.props.mount) mounts.push(() => (state.unmount = child.props.mount(node)));
  }
  drawn.set(node, state);
  return node;
}

/** @param {ChildNode} node @param {string} text @param {Element} parent */
function write(node, text, parent) {
  const state = /** @type {Drawn} */ (drawn.get(node));
  if (state.text === text) return;
  state.text = text;
  node.nodeValue = parent.localName === "textarea" ? text : text.replace(MISLEADING, spelledOut);
}

/** @param {HTMLElement} element @param {Tag} tag @param {(() => void)[]} mounts */
function update(element, { props, children }, mounts) {
  const state = /** @type {Drawn} */ (drawn.get(element));
  if (state.props === props) return; // The view has kept this very description.
  for (const name in { ...state.props, ...props }) {
    if (props[name] !== state.props[name]) assign(element, name, props[name]);
  }
  state.props = props;
  if (props.formatted === undefined) drawChildren(element, children, mounts);
}

/** @param {HTMLElement} element @param {string} name @param {Props[string]} value */
function assign(element, name, value) {
  if (name === "key" || name === "mount") return;
  if (name === "formatted") element.innerHTML = policy.createHTML(value ?? "");
  else if (name.startsWith("on")) Reflect.set(element, name, value);
  else if (name.startsWith("--")) element.style.setProperty(name, value);
  else if (value == null || (value === false && !name.startsWith("aria-"))) {
    element.removeAttribute(name);
  } else element.setAttribute(name, value === true && !name.startsWith("aria-") ? "" : value);
}

/** @param {ChildNode} node */
function discard(node) {
  const walker = document.createTreeWalker(node, NodeFilter.SHOW_ELEMENT);
  do drawn.get(walker.currentNode)?.unmount?.();
  while (walker.nextNode());
  node.remove();
}
