import { CardPreview, showImage } from "./card.js";
import { all, element, first } from "./dom.js";
import { choicesOf } from "./names.js";
import { address, debounced, fieldsOf, messageOf, request } from "./requests.js";

/**
 * @typedef {object} Update What `builder/live.rs` answers.
 * @property {string} long_url
 * @property {Record<string, string>} utm
 * @property {{name: string, value: string}[]} chips
 * @property {import("./card.js").Card} card
 * @property {{is_free: boolean, message: string} | null} alias
 * @property {string | null} qr
 * @property {{reason: string, destinations: {long_url: string, probability: number}[]} | null} trial
 */

/** Keeps the chips, the previews and the verdict on the alias in step with what is typed. */
export function enableBuilder() {
  const form = first(".builder:has([data-chip])", HTMLFormElement);
  const trial = first("[data-chip=try]", HTMLDetailsElement);
  if (!form || !trial) return;

  const card = new CardPreview(form);
  const refresh = debounced(async (isLatest) => {
    const body = fieldsOf(form);
    body.set("link", form.dataset.link ?? "");
    if (trial.open) for (const choice of all("select", HTMLSelectElement, trial)) body.set(choice.id, choice.value);
    try {
      const update = await (await request(address("/builder"), body)).json();
      if (!isLatest()) return;
      show(form, update);
      card.update(update.card);
    } catch (error) {
      // Sending the form still works, and reports whatever is wrong.
      if (isLatest()) first("#trial", HTMLElement)?.replaceChildren(messageOf(error));
    }
  });

  const drawn = String(fieldsOf(form));
  form.addEventListener("input", ({ target }) => {
    if (target instanceof Element) target.closest(".wrong")?.classList.remove("wrong");
    first("[data-unsaved]", HTMLElement)?.replaceChildren(String(fieldsOf(form)) === drawn ? "" : "Not saved yet");
    refresh();
  });
  form.addEventListener("change", refresh);
  trial.hidden = false;
  trial.addEventListener("toggle", () => {
    for (const kind of ["country", "language"]) {
      const select = first(`#try_${kind}`, HTMLSelectElement);
      if (select?.length === 1) select.append(...choicesOf(kind).map(({ name, value }) => new Option(name, value)));
    }
    if (trial.open) refresh();
  });
  if (first("#alias", HTMLInputElement)?.value && !first("#alias-error", HTMLElement)?.textContent) refresh();
}

/**
 * @param {HTMLFormElement} form
 * @param {Update} update
 */
function show(form, update) {
  showDestination(form, update);
  for (const { name, value } of update.chips) first(`[data-chip=${name}] .value`, HTMLElement, form)?.replaceChildren(value);
  if (update.qr) {
    showImage(first(".qr-preview img", HTMLImageElement, form), update.qr);
    first(".qr-preview", HTMLElement, form)?.classList.toggle("sample", !update.alias?.is_free);
  }
  const verdict = first("#alias-error", HTMLElement, form);
  if (verdict && verdict.textContent !== (update.alias?.message ?? "")) verdict.textContent = update.alias?.message ?? "";
  verdict?.classList.toggle("free", update.alias?.is_free ?? false);
  first("#alias", HTMLInputElement, form)?.setAttribute("aria-invalid", String(update.alias?.is_free === false));
  if (update.trial) {
    const lines = update.trial.destinations.map(({ long_url, probability }) =>
      element("strong", {}, probability < 1 ? `${Number((probability * 100).toFixed(1))}%: ${long_url}` : long_url));
    first("#trial", HTMLElement, form)?.replaceChildren(...lines, element("span", {}, update.trial.reason));
  }
}

/**
 * Writes the UTM fields into the destination and back, but never into the field that has the cursor.
 * @param {HTMLFormElement} form
 * @param {Update} update
 */
function showDestination(form, { long_url, utm }) {
  const destination = first("#long_url", HTMLInputElement, form);
  // The UTM fields then stay unapplied, and are applied when the form is sent or the cursor leaves.
  if (destination === document.activeElement && destination?.value.trim() !== long_url) return;
  for (const [name, value] of Object.entries({ long_url, ...utm })) {
    const field = first(`[name=${name}]`, HTMLInputElement, form);
    if (field && field !== document.activeElement) field.value = value;
  }
}
