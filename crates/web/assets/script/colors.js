import { all, fill } from "./dom.js";

/** Keeps each colour's swatch and its text field in step. */
export function enableColors() {
  for (const swatch of all(".color [type=color]", HTMLInputElement)) {
    const field = swatch.nextElementSibling;
    if (!(field instanceof HTMLInputElement)) continue;
    const follow = () => {
      const digits = field.value.trim().replace("#", "").replace(/^(\w)(\w)(\w)$/, "$1$1$2$2$3$3");
      swatch.value = /^[\da-f]{6}$/i.test(digits) ? `#${digits}` : "#ffffff";
    };
    follow();
    swatch.hidden = false;
    swatch.addEventListener("input", () => fill(field, swatch.value.slice(1)));
    field.addEventListener("input", follow);
  }
}
