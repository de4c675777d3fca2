/**
 * Returns the elements that match a selector and are instances of a class.
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} [within]
 * @returns {T[]}
 */
export function all(selector, type, within = document) {
  return [...within.querySelectorAll(selector)].flatMap((found) => (found instanceof type ? [found] : []));
}

/**
 * Returns the first element that `all` would, if there is one.
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} [within]
 * @returns {T | undefined}
 */
export function first(selector, type, within = document) {
  return all(selector, type, within)[0];
}

/**
 * Announces a message to screen readers.
 * @param {string} text
 */
export function announce(text) {
  first("#announcer", HTMLElement)?.replaceChildren(text);
}

/**
 * Creates an element. Its children are added as nodes or as text, never as HTML.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Record<string, unknown>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function element(tag, properties, ...children) {
  const created = Object.assign(document.createElement(tag), properties);
  created.append(...children);
  return created;
}

/**
 * Sets a field, and tells its form as if the user had typed the value.
 * @param {HTMLInputElement} field
 * @param {string} value
 */
export function fill(field, value) {
  field.value = value;
  field.dispatchEvent(new Event("input", { bubbles: true }));
}
