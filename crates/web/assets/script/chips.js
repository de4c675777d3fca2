import { all, first } from "./dom.js";

/** Moves the focus into a chip's panel when it opens. Enter and Done close it. */
export function enableChips() {
  for (const chip of all("[data-chip]", HTMLDetailsElement)) {
    const summary = first("summary", HTMLElement, chip);
    const close = () => {
      chip.open = false;
      summary?.focus();
    };
    first("[data-closes]", HTMLElement, chip)?.removeAttribute("hidden");
    first("[data-closes]", HTMLElement, chip)?.addEventListener("click", close);
    summary?.addEventListener("click", (event) => {
      if (chip.open) return;
      event.preventDefault();
      chip.open = true;
      first(".panel :is(input:not([type=hidden], [hidden], [data-picks]), select)", HTMLElement, chip)?.focus({ preventScroll: true });
    });
    chip.addEventListener("keydown", (event) => {
      const isInField = event.target instanceof HTMLInputElement && event.target.type !== "file";
      if (event.key !== "Enter" || event.defaultPrevented || event.isComposing || !isInField) return;
      event.preventDefault();
      if (event.ctrlKey || event.metaKey) chip.closest("form")?.requestSubmit();
      else close();
    });
    // A browser cannot point out a half-typed date in a closed panel.
    chip.addEventListener("invalid", () => (chip.open = true), true);
  }
}
