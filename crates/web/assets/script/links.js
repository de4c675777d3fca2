import { all, first } from "./dom.js";

/** Puts a URL that is pasted outside any field into the field for shortening. */
export function catchPaste() {
  const field = first("[data-takes-paste]", HTMLInputElement);
  if (!field) return;
  document.addEventListener("paste", (event) => {
    const text = event.clipboardData?.getData("text").trim();
    if (!text || document.activeElement?.matches("input:not([type=checkbox])")) return;
    event.preventDefault();
    field.value = text;
    field.focus();
  });
}

/** Applies a filter as soon as a pointer picks it. Arrow keys do not, because they pass through every option. */
export function applyChoices() {
  const form = first("[data-applies-choices]", HTMLFormElement);
  let isByKeyboard = false;
  form?.addEventListener("keydown", () => (isByKeyboard = true));
  form?.addEventListener("pointerdown", () => (isByKeyboard = false));
  form?.addEventListener("change", ({ target }) => {
    if (target instanceof HTMLSelectElement && !isByKeyboard) form.requestSubmit();
  });
}

export function enableSelection() {
  const master = first("[data-ticks-all]", HTMLInputElement);
  if (!master) return;
  const boxes = all(".links li [type=checkbox]", HTMLInputElement);
  const count = () => {
    const ticked = boxes.filter((box) => box.checked).length;
    master.checked = ticked === boxes.length;
    master.indeterminate = ticked > 0 && !master.checked;
    first("[data-ticked]", HTMLElement)?.replaceChildren(ticked ? `${ticked} selected` : "Select all");
  };
  master.addEventListener("change", () => boxes.forEach((box) => (box.checked = master.checked)));
  master.form?.addEventListener("change", count);
  count();
}

/** Redraws the QR code as its options change. */
export function previewQrCode() {
  const form = first("#qr", HTMLFormElement);
  const image = first("#qr img", HTMLImageElement);
  if (!form || !image) return;
  form.addEventListener("change", () => {
    if (!form.checkValidity()) return;
    const address = new URL(image.src);
    for (const [name, value] of new FormData(form)) address.searchParams.set(name, String(value));
    image.src = address.href;
  });
}
