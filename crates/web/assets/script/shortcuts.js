import { all, first } from "./dom.js";

const OFF = "hopwell_shortcuts_off";

/**
 * A key activates the element with that `data-shortcut`, or with that `data-row-shortcut` in the row
 * that has the focus. They can be turned off, because speech input triggers them by accident.
 */
export function enableShortcuts() {
  const help = first("#shortcuts", HTMLDialogElement);
  const toggle = first("#shortcuts [type=checkbox]", HTMLInputElement);
  if (!help || !toggle) return;
  first("[data-with-shortcuts]", HTMLElement)?.removeAttribute("hidden");
  first('[data-shortcut="?"]', HTMLElement)?.addEventListener("click", () => help.showModal());
  toggle.checked = localStorage.getItem(OFF) === null;
  toggle.addEventListener("change", () => (toggle.checked ? localStorage.removeItem(OFF) : localStorage.setItem(OFF, "true")));

  document.addEventListener("keydown", (event) => {
    const { target, key } = event;
    const hasModifier = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
    if (event.defaultPrevented || hasModifier || help.open || !(target instanceof HTMLElement)) return;
    if (target.matches("input:not([type=checkbox]), select, textarea")) {
      if (key === "Escape") target.blur();
      return;
    }
    const found = toggle.checked ? targetOf(key, target.closest(".links li")) : undefined;
    // Holding a key down may move through the list, but must not delete one link after another.
    const moves = key === "j" || key === "k";
    if (!found || (event.repeat && !moves)) return;
    event.preventDefault();
    if (moves || (found instanceof HTMLInputElement && found.type !== "checkbox")) found.focus();
    else found.click();
  });
}

/**
 * @param {string} key
 * @param {Element | null} row
 */
function targetOf(key, row) {
  if (key === "j" || key === "k") {
    const next = row ? (key === "j" ? row.nextElementSibling : row.previousElementSibling) : first(".links li", HTMLElement);
    return next ? first(".name", HTMLElement, next) : undefined;
  }
  const inRow = row ? all("[data-row-shortcut]", HTMLElement, row) : [];
  return inRow.find(({ dataset }) => dataset.rowShortcut === key) ?? all("[data-shortcut]", HTMLElement).find(({ dataset }) => dataset.shortcut === key);
}
