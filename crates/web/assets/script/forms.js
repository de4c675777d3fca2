import { all, first } from "./dom.js";

export function enableForms() {
  for (const form of all("form[data-confirm], form:has([data-confirm])", HTMLFormElement)) {
    form.addEventListener("submit", (event) => {
      const question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
      if (question && !confirm(question)) event.preventDefault();
    });
  }
  first('[aria-invalid="true"], [role="alert"]', HTMLElement)?.focus();
}
