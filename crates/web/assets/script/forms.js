import { all, first } from "./dom.js";

export function enableForms() {
  for (const form of all("form[data-confirm], form:has([data-confirm])", HTMLFormElement)) {
    form.addEventListener("submit", (event) => {
      const question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
      if (question && !confirm(question)) event.preventDefault();
    });
  }
  // The page's policy would block a bookmarklet's script with an error.
  first("[data-bookmarklet]", HTMLAnchorElement)?.addEventListener("click", (event) => {
    event.preventDefault();
    alert("Drag this button to your bookmarks bar, and press it there.");
  });
  first('[aria-invalid="true"], [role="alert"]', HTMLElement)?.focus();
}
