import { all, first } from "./dom.js";
import { growTo } from "./rows.js";

const KEY = "hopwell_unsent_link";

/** Brings back a new link that was not sent, after Back or Reload. Its password is never stored. */
export function keepUnsentLink() {
  const form = first(".builder.shorten", HTMLFormElement);
  if (!form) return;
  const fields = () => [
    ...all("input[name]:not([type=hidden], [name=link_password]), [name=utm_before]", HTMLInputElement, form),
    ...all("select[name]", HTMLSelectElement, form),
  ];
  const [navigation] = performance.getEntriesByType("navigation");
  const isReturn = navigation instanceof PerformanceNavigationTiming && navigation.type !== "navigate";
  /** @type {{page: string, values: Record<string, string | boolean>} | null} */
  const kept = JSON.parse(sessionStorage.getItem(KEY) ?? "null");
  let isUnsent = false;
  form.addEventListener("input", () => (isUnsent = true));
  form.addEventListener("submit", () => (isUnsent = false));
  if (isReturn && kept?.page === location.href) {
    for (const name of Object.keys(kept.values)) growTo(form, name);
    for (const field of fields()) {
      const value = kept.values[field.name];
      if (value !== undefined) Object.assign(field, typeof value === "string" ? { value } : { checked: value });
    }
    queueMicrotask(() => form.dispatchEvent(new Event("input")));
  }
  addEventListener("pagehide", () => {
    const values = fields().map((field) => [field.name, "checked" in field && field.type === "checkbox" ? field.checked : field.value]);
    if (isUnsent) sessionStorage.setItem(KEY, JSON.stringify({ page: location.href, values: Object.fromEntries(values) }));
    else sessionStorage.removeItem(KEY);
  });
}
