import { all, first } from "./dom.js";
import { count, upload } from "./upload.js";

const ROWS_SHOWN = 200;

/** A chosen file gets a dry run, and is imported only once the viewer has seen that. */
export function enableImport() {
  const form = first("#import", HTMLFormElement);
  const chooser = first("#file", HTMLInputElement);
  if (!form || !chooser) return;
  /** @type {File | undefined} */
  let file;
  let attempt = new AbortController();

  /** @param {boolean} isDry */
  const send = async (isDry) => {
    attempt.abort();
    const { signal } = (attempt = new AbortController());
    if (!file) return;
    const address = new URL(form.action);
    for (const option of all("select", HTMLSelectElement, form)) address.searchParams.set(option.name, option.value);
    address.searchParams.set("dry_run", String(isDry));
    part("file-name").replaceChildren(file.name);
    showOnly("import-progress");
    showProgress("Sending the file", 0);
    for (const field of all("fieldset", HTMLFieldSetElement, form)) field.disabled = !isDry;
    try {
      showOutcome(await upload(address, form.dataset.csrf ?? "", file, showProgress, signal));
    } catch (error) {
      if (signal.aborted) return;
      part("import-error").replaceChildren(error instanceof Error ? inWordsOfPage(error.message) : "");
      showOnly("import-error").focus();
    }
    for (const field of all("fieldset", HTMLFieldSetElement, form)) field.disabled = false;
  };

  /** @param {FileList | null | undefined} files */
  const choose = (files) => {
    // The options chosen for the last file could garble this one.
    if (file && files?.length) forgetChoices(form);
    file = files?.[0] ?? file;
    // Clearing the input lets the same file fire `change` again after it is corrected.
    chooser.value = "";
    send(true);
  };

  form.addEventListener("change", ({ target }) => (target === chooser ? choose(chooser.files) : send(true)));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    send(false);
  });
  document.addEventListener("dragover", (event) => event.preventDefault());
  document.addEventListener("drop", (event) => {
    event.preventDefault();
    if (!chooser.matches(":disabled")) choose(event.dataTransfer?.files);
  });
}

/** @param {HTMLFormElement} form */
function forgetChoices(form) {
  for (const select of all("select:not(#domain)", HTMLSelectElement, form)) {
    select.selectedIndex = Math.max(0, [...select.options].findIndex((option) => option.defaultSelected));
  }
}

/**
 * Replaces the API's parameter names and values in a message with the page's labels.
 * @param {string} advice
 */
function inWordsOfPage(advice) {
  const option = (/** @type {string} */ value) => first(`#date_order [value=${value}]`, HTMLOptionElement)?.text ?? value;
  const label = (/** @type {string} */ name) => first(`label[for=${name}]`, HTMLLabelElement)?.textContent ?? name;
  return advice
    .replace(/(?<=`date_order` to )[dmy, or]+(?=[.,])/g, (values) => values.replace(/[dmy]{3}/g, (value) => `“${option(value)}”`))
    .replace(/`(date_order|encoding|tz|ignore_case)`/g, (_, name) => `“${label(name)}”`)
    .replace(/`([^`]+)`/g, "“$1”");
}

/** @param {string} id */
function part(id) {
  return document.getElementById(id) ?? document.createElement("div");
}

/** @param {string} id */
function showOnly(id) {
  for (const one of ["import-progress", "import-error", "import-outcome"]) part(one).hidden = one !== id;
  return part(id);
}

/**
 * @param {string} step
 * @param {number} [share]
 */
function showProgress(step, share) {
  part("import-step").replaceChildren(step);
  if (share === undefined || !Number.isFinite(share)) part("import-bar").removeAttribute("value");
  else part("import-bar").setAttribute("value", String(share));
}

/** @param {import("./upload.js").Outcome} outcome */
function showOutcome({ dry_run: isDry, created, unchanged, failed, problems, warnings, columns, samples, notes }) {
  part("import-heading").replaceChildren(isDry ? "Dry run: nothing has changed yet" : "Imported");
  part("created").replaceChildren(count(created));
  part("unchanged").replaceChildren(count(unchanged));
  part("failed").replaceChildren(count(failed));
  fill("import-notes", notes.map((note) => element("li", inWordsOfPage(note))));
  fill("import-columns", columns.map(({ heading, field }) => row(heading, field ?? "left out")));
  listRows("problems", problems);
  listRows("warnings", warnings);
  fill("import-samples", samples.map((link) => row(
    link.short_url ?? "a new code",
    link.long_url.slice(0, 200),
    link.title ?? "",
    link.status.replace("_", " "),
    moment(link.created_at),
    moment(link.starts_at, "short"),
    moment(link.expires_at, "short"),
    count(link.clicks),
  )));
  // Even with no new links, importing again adds the click totals that an interrupted import missed.
  const label = created === 0 ? "Import again" : `Import ${count(created)} ${created === 1 ? "link" : "links"}`;
  part("confirm-import").replaceChildren(label);
  part("confirm-import").hidden = !isDry || created + unchanged === 0;
  part("to-links").hidden = isDry;
  showOnly("import-outcome");
  part("import-heading").focus();
}

/**
 * @param {string} name
 * @param {import("./upload.js").Remark[]} remarks
 */
function listRows(name, remarks) {
  fill(`import-${name}`, remarks.slice(0, ROWS_SHOWN).map((remark) => row(String(remark.row), inWordsOfPage(remark.detail))));
  part(`more-${name}`).hidden = remarks.length <= ROWS_SHOWN;
}

/**
 * Formats a time in the viewer's time zone.
 * @param {string | null} time
 * @param {"short"} [timeStyle]
 */
function moment(time, timeStyle) {
  return time ? new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle }) : "";
}

/**
 * Fills a part of the result. An empty part is hidden, together with its container.
 * @param {string} id
 * @param {HTMLElement[]} children
 */
function fill(id, children) {
  part(id).replaceChildren(...children);
  part(id).closest("[data-optional]")?.toggleAttribute("hidden", children.length === 0);
}

/** @param {string[]} cells */
function row(...cells) {
  return element("tr", ...cells.map((cell) => element("td", element("bdi", cell))));
}

/**
 * @param {string} tag
 * @param {(string | HTMLElement)[]} children
 */
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}
