// Builds elements. A string only ever becomes a text node or an attribute's value, never markup.

/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/** @param {Child} child @returns {(Node | string)[]} */
export function nodes(child) {
  if (Array.isArray(child)) return child.flatMap(nodes);
  if (child == null || child === false || child === "") return [];
  return [child instanceof Node ? child : String(child)];
}

/** @template {Element} E @param {E} element @param {Attributes} attributes @param {Child[]} children */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") Reflect.set(element, name, value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  for (const node of nodes(children)) element.append(node);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Attributes} [attributes] @param {...Child} children */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {Element} element @param {...Child} children */
export function show(element, ...children) {
  element.replaceChildren(...nodes(children));
}

/**
 * Is show, but keeps the nodes that are still wanted, and with them focus, scrolling and open sections.
 * Of handlers it carries over only onclick.
 * @param {Element} element @param {...Child} children
 */
export function patch(element, ...children) {
  const wanted = nodes(children).map((node) => (node instanceof Node ? node : new Text(node)));
  const present = [...element.childNodes];
  present.slice(wanted.length).forEach((node) => node.remove());
  wanted.forEach((next, i) => {
    const old = present[i];
    if (!old) element.append(next);
    else if (old.nodeName !== next.nodeName) old.replaceWith(next);
    else if (old instanceof Element && next instanceof Element) patchElement(old, next);
    else if (old.nodeValue !== next.nodeValue) old.nodeValue = next.nodeValue;
  });
}

/** @param {Element} old @param {Element} next */
function patchElement(old, next) {
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !next.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of next.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  Reflect.set(old, "onclick", Reflect.get(next, "onclick"));
  patch(old, [...next.childNodes]);
}
