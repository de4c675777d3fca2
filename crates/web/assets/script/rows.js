import { all, first } from "./dom.js";

/** Adds, moves and removes the rows of rules and of a split. Without scripts, a form has one blank row. */
export function enableRows() {
  for (const group of all("[data-rows]", HTMLFieldSetElement)) {
    for (const buttons of all("p[hidden]", HTMLElement, group)) buttons.hidden = false;
    group.addEventListener("click", ({ target }) => {
      if (target instanceof HTMLButtonElement) press(target, group);
    });
  }
}

/**
 * @param {HTMLButtonElement} button
 * @param {HTMLFieldSetElement} group
 */
function press(button, group) {
  const rows = all("li", HTMLLIElement, group);
  const row = button.closest("li") ?? rows.at(-1);
  if (!row) return;
  if ("movesUp" in button.dataset) {
    row.previousElementSibling?.before(row);
    button.focus();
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
}

/** @param {HTMLLIElement} row */
function blank(row) {
  for (const field of all("input", HTMLInputElement, row)) field.value = "";
  first("input", HTMLInputElement, row)?.focus();
}

/** @param {HTMLFieldSetElement} group */
function renumber(group) {
  all("li", HTMLLIElement, group).forEach((row, index) => {
    for (const field of all("input", HTMLInputElement, row)) field.name = field.name.replace(/\d+/, String(index));
  });
}
