import { all } from "./dom.js";

/** Closes a menu or a chip's panel on Escape, and on a click or the focus elsewhere. */
export function enableMenus() {
  const menus = all(".menu, [data-chip]", HTMLDetailsElement);
  const closeOthers = (/** @type {Event} */ event) => {
    for (const menu of menus) if (!event.composedPath().includes(menu)) menu.open = false;
  };
  // Closing can scroll the page, so a click must end first, or it would miss its target.
  let isByKeyboard = false;
  document.addEventListener("keydown", () => (isByKeyboard = true));
  document.addEventListener("pointerdown", () => (isByKeyboard = false));
  document.addEventListener("focusin", (event) => isByKeyboard && closeOthers(event));
  document.addEventListener("click", closeOthers);

  for (const menu of menus) {
    menu.addEventListener("toggle", () => {
      if (menu.open) menu.querySelector(".card")?.scrollIntoView({ block: "nearest" });
    });
    menu.addEventListener("keydown", (event) => {
      if (event.key !== "Escape" || event.defaultPrevented || !menu.open) return;
      event.preventDefault();
      menu.open = false;
      menu.querySelector("summary")?.focus();
    });
  }
}
