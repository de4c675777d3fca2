import { first } from "./dom.js";

const PAUSE_MS = 150;

/**
 * Returns the address of a path under the dashboard's root, within a workspace if one is given.
 * @param {string} path
 * @param {string} [owner]
 */
export function address(path, owner) {
  const query = owner ? `?${new URLSearchParams({ owner })}` : "";
  return `${document.documentElement.dataset.root}${path}${query}`;
}

/**
 * Sends a GET, or with a body a POST. A failure is thrown, with a message for the user.
 * @param {string} url
 * @param {BodyInit} [body]
 */
export async function request(url, body) {
  const headers = { "X-CSRF-Token": first("[name=csrf]", HTMLInputElement)?.value ?? "" };
  const response = await fetch(url, { method: body ? "POST" : "GET", body, headers, redirect: "manual" }).catch(() => {
    throw new Error("The server cannot be reached. Try again.");
  });
  if (response.ok) return response;
  if (response.type === "opaqueredirect") throw new Error("You have been signed out. Reload the page and sign in.");
  const problem = await response.json().catch(() => ({}));
  throw new Error(problem.detail?.replaceAll("`", "") ?? `The server answered with the status ${response.status}. Reload the page.`);
}

/** @param {HTMLFormElement} form */
export function fieldsOf(form) {
  return new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Returns a function that runs `work` once the calls to it pause. `work` can ask whether it is still
 * for the latest call, so that a slow answer never overwrites what was typed since.
 * @param {(isLatest: () => boolean) => unknown} work
 */
export function debounced(work) {
  let latest = 0;
  return () => {
    const own = ++latest;
    const isLatest = () => own === latest;
    setTimeout(() => isLatest() && work(isLatest), PAUSE_MS);
  };
}
