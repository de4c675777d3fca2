import { first } from "./dom.js";
import { debounced, fieldsOf, messageOf, request } from "./requests.js";

const OPTIONS = ["color", "background", "logo", "margin", "error_correction"];

/** Redraws a QR code as its options change, or says why it cannot be drawn. */
export function previewQrCode() {
  const form = first("[data-previews]", HTMLFormElement);
  const image = first("[data-previews] .qr", HTMLImageElement);
  const refusal = first("[data-refusal]", HTMLElement);
  if (!form || !image || !refusal) return;
  const redraw = debounced(async (isLatest) => {
    const url = new URL(form.dataset.previews ?? "", location.href);
    for (const [name, value] of fieldsOf(form)) if (OPTIONS.includes(name)) url.searchParams.set(name, value);
    const problem = await request(url.href).then(() => "", messageOf);
    if (!isLatest()) return;
    refusal.textContent = problem;
    if (!problem) image.src = url.href;
  });
  for (const type of ["input", "change"]) form.addEventListener(type, redraw);
  // A download that is refused would replace the page with the message that it already shows.
  form.addEventListener("submit", (event) => {
    if (form.method === "get" && refusal.textContent) event.preventDefault();
  });
}
