import { all, first } from "./dom.js";

/** Replaces country codes with names, which the browser knows and the server does not. */
export function nameCountries() {
  const names = new Intl.DisplayNames("en", { type: "region" });
  for (const element of all("[data-country]", HTMLElement)) {
    const code = element.textContent.trim().toUpperCase();
    element.textContent = names.of(code) ?? code;
  }
}

/** Closes the range picker on Escape, and on a click or the focus elsewhere. */
export function enableMenu() {
  const menu = first(".menu", HTMLDetailsElement);
  if (!menu) return;
  for (const type of ["click", "focusin"]) {
    document.addEventListener(type, (event) => {
      if (!event.composedPath().includes(menu)) menu.open = false;
    });
  }
  menu.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    menu.open = false;
    menu.querySelector("summary")?.focus();
  });
}
