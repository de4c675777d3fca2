import { all } from "./dom.js";

/** Closes a menu or a chip's panel on Escape, and on a click or the focus elsewhere. */
export function enableMenus() {
  for (const menu of all(".menu, [data-chip]", HTMLDetailsElement)) {
    for (const type of ["click", "focusin"]) {
      document.addEventListener(type, (event) => {
        if (!event.composedPath().includes(menu)) menu.open = false;
      });
    }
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
