import { all, first } from "./dom.js";

export function enableForms() {
  for (const form of all("form[data-confirm]", HTMLFormElement)) {
    form.addEventListener("submit", (event) => {
      if (!confirm(event.submitter?.dataset.confirm ?? form.dataset.confirm)) event.preventDefault();
    });
  }
  first('[aria-invalid="true"], [role="alert"]', HTMLElement)?.focus();
}
