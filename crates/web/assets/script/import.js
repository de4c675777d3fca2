import { all, first } from "./dom.js";
import { count, upload } from "./upload.js";

const PROBLEMS_SHOWN = 200;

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
      part("import-error").replaceChildren(error instanceof Error ? error.message : "");
      showOnly("import-error").focus();
    }
    for (const field of all("fieldset", HTMLFieldSetElement, form)) field.disabled = false;
  };

  /** @param {FileList | null | undefined} files */
  const choose = (files) => {
    file = files?.[0] ?? file;
    // So that choosing the same file again, after mending it, is a change too.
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
function showOutcome({ dry_run: isDry, created, unchanged, failed, problems, columns, samples, notes }) {
  part("import-heading").replaceChildren(isDry ? "Dry run: nothing has changed yet" : "Imported");
  part("created").replaceChildren(count(created));
  part("unchanged").replaceChildren(count(unchanged));
  part("failed").replaceChildren(count(failed));
  fill("import-notes", notes.map((note) => element("li", note)));
  fill("import-columns", columns.map(({ heading, field }) => row(heading, field ?? "left out")));
  fill("import-problems", problems.slice(0, PROBLEMS_SHOWN).map((problem) => row(String(problem.row), problem.detail)));
  fill("import-samples", samples.map(({ short_url, long_url, title, clicks, created_at }) => row(
    short_url ?? "a new code",
    long_url.slice(0, 200),
    title ?? "",
    created_at ? new Date(created_at).toLocaleDateString("en-GB", { dateStyle: "medium" }) : "",
    count(clicks),
  )));
  part("more-problems").hidden = problems.length <= PROBLEMS_SHOWN;
  // With no new link, a repeat still brings any click totals that an interruption left out.
  const label = created === 0 ? "Import again" : `Import ${count(created)} ${created === 1 ? "link" : "links"}`;
  part("confirm-import").replaceChildren(label);
  part("confirm-import").hidden = !isDry || created + unchanged === 0;
  part("to-links").hidden = isDry;
  showOnly("import-outcome");
  part("import-heading").focus();
}

/**
 * A part with nothing in it is hidden, with what is around it.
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
