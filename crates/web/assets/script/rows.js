import { all, first } from "./dom.js";
import { enablePickers } from "./picker.js";

/** Adds, moves and removes the rows of rules and of a split. Without scripts, a form has one blank row. */
export function enableRows() {
  for (const group of all("[data-rows]", HTMLFieldSetElement)) {
    for (const buttons of all("p[hidden]", HTMLElement, group)) buttons.hidden = false;
    group.addEventListener("click", ({ target }) => {
      if (target instanceof HTMLButtonElement && target.matches("[data-moves-up], [data-adds], [data-removes]")) press(target, group);
    });
  }
}

/**
 * @param {HTMLButtonElement} button
 * @param {HTMLFieldSetElement} group
 */
function press(button, group) {
  const rows = all("ol > li", HTMLLIElement, group);
  const row = button.closest("li") ?? rows.at(-1);
  if (!row) return;
  if ("movesUp" in button.dataset) {
    row.previousElementSibling?.before(row);
    // The first row has no such button.
    (row.previousElementSibling ? button : first("[data-removes]", HTMLElement, row))?.focus();
  } else if ("adds" in button.dataset) {
    const copy = row.cloneNode(true);
    row.after(copy);
    if (copy instanceof HTMLLIElement) blank(copy);
  } else if (rows.length > 1) {
    row.remove();
    first("[data-adds]", HTMLButtonElement, group)?.focus();
  } else {
    blank(row);
  }
  renumber(group);
  group.dispatchEvent(new Event("input", { bubbles: true }));
}

/**
 * Adds rows until the form has a field such as `rule-3-os`. It must run before the pickers are made.
 * @param {HTMLFormElement} form
 * @param {string} name
 */
export function growTo(form, name) {
  const group = first(`[name="${CSS.escape(name.replace(/\d+/, "0"))}"]`, HTMLElement, form)?.closest("[data-rows]");
  if (!(group instanceof HTMLFieldSetElement) || form.elements.namedItem(name)) return;
  const row = all("ol > li", HTMLLIElement, group).at(-1);
  row?.after(row.cloneNode(true));
  renumber(group);
}

/** @param {HTMLLIElement} row */
function blank(row) {
  for (const picker of all(".picker", HTMLElement, row)) picker.remove();
  for (const field of all("input", HTMLInputElement, row)) field.value = "";
  enablePickers(row);
  first("input:not([hidden])", HTMLInputElement, row)?.focus();
}

/** @param {HTMLFieldSetElement} group */
function renumber(group) {
  all("ol > li", HTMLLIElement, group).forEach((row, index) => {
    for (const field of all("input[name]", HTMLInputElement, row)) field.name = field.name.replace(/\d+/, String(index));
  });
}
