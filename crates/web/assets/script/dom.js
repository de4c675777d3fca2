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
