// Makes and updates elements. Text only ever becomes a text node or an attribute's value, never markup.

/** @type {WeakMap<EventTarget, Record<string, Handler>>} */
const handlers = new WeakMap();

/** @param {Event} event */
function dispatch(event) {
  if (event.currentTarget) handlers.get(event.currentTarget)?.[event.type]?.(event);
}

/**
 * @param {Element} element
 * @param {Record<string, Handler>} byType
 */
function listen(element, byType) {
  handlers.set(element, byType);
  for (const type of Object.keys(byType)) element.addEventListener(type, dispatch);
}

/** Characters that hide text or reorder it. A reader should see that one is there. */
const invisible = /[^\P{Cc}\n\r\t]|[\u202A-\u202E\u2066-\u2069\u{E0000}-\u{E007F}]/gu;

/**
 * A child that is left out leaves an empty text node, so that its siblings keep their places between draws.
 * @param {Child[]} children
 * @returns {Node[]}
 */
function nodesOf(children) {
  return children.flatMap((child) => {
    if (Array.isArray(child)) return nodesOf(child);
    if (child instanceof Node) return child;
    return new Text(child ? child.replace(invisible, "\uFFFD") : "");
  });
}

/**
 * Makes an element. A function among the attributes handles the event of that name.
 * `data-key` tells an element from its siblings where they come and go.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  /** @type {Record<string, Handler>} */
  const events = {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") events[name] = value;
    else if (value !== undefined && name.startsWith("aria-")) element.setAttribute(name, String(value));
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  listen(element, events);
  element.append(...nodesOf(children));
  if (element instanceof HTMLTextAreaElement) element.value = String(attributes.value ?? "");
  return element;
}

/**
 * Gives an element new children. It keeps the nodes that it can, and with them focus, selection and scrolling.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function draw(parent, children) {
  patch(parent, nodesOf(children));
}

/**
 * It does not read `childNodes`, which makes a live list for each element.
 * @param {Node} parent
 */
function childrenOf(parent) {
  const children = [];
  for (let child = parent.firstChild; child; child = child.nextSibling) children.push(child);
  return children;
}

/**
 * @param {Element} parent
 * @param {Node[]} children
 */
function patch(parent, children) {
  const present = new Map(identified(childrenOf(parent)));
  const wanted = identified(children).map(([identity, next]) => {
    const old = present.get(identity);
    if (!old) return next;
    present.delete(identity);
    update(old, next);
    return old;
  });
  for (const unwanted of present.values()) parent.removeChild(unwanted);
  let place = parent.firstChild;
  for (const node of wanted) {
    if (node === place) place = place.nextSibling;
    else parent.insertBefore(node, place);
  }
}

/**
 * Pairs each node with its key, if any, and its place among those that have the same.
 * @param {Node[]} nodes
 * @returns {[string, Node][]}
 */
function identified(nodes) {
  /** @type {Map<string | null, number>} */
  const counts = new Map();
  return nodes.map((node) => {
    const key = node instanceof Element ? node.getAttribute("data-key") : null;
    const place = counts.get(key) ?? 0;
    counts.set(key, place + 1);
    return [`${node.nodeName} ${place} ${key}`, node];
  });
}

/**
 * @param {Node} old
 * @param {Node} next
 */
function update(old, next) {
  if (!(old instanceof Element && next instanceof Element)) {
    if (old.nodeValue !== next.nodeValue) old.nodeValue = next.nodeValue;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!next.hasAttribute(name) && name !== "open") old.removeAttribute(name); // the user opens a <details>
  }
  for (const name of next.getAttributeNames()) {
    const value = next.getAttribute(name) ?? "";
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  listen(old, handlers.get(next) ?? {});
  const value = isField(next) ? next.value : "";
  patch(old, childrenOf(next));
  if (isField(old) && old.value !== value) old.value = value;
  if (old instanceof HTMLInputElement) old.checked = next.hasAttribute("checked");
}

/** @param {unknown} node */
function isField(node) {
  return node instanceof HTMLInputElement || node instanceof HTMLTextAreaElement || node instanceof HTMLSelectElement;
}

/**
 * The value of the field that an event came from.
 * @param {Event} event
 */
export function typed(event) {
  return isField(event.target) ? event.target.value : "";
}
