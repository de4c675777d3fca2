import { all, announce, fill, first } from "./dom.js";
import { request } from "./requests.js";

const PLACE = "hopwell_place_in_list";

/** Puts a URL that is pasted outside any field into the field for shortening. */
export function catchPaste() {
  const field = first("[data-takes-paste]", HTMLInputElement);
  if (!field) return;
  document.addEventListener("paste", (event) => {
    const text = event.clipboardData?.getData("text").trim();
    if (!text || document.activeElement?.matches("input:not([type=checkbox])")) return;
    event.preventDefault();
    fill(field, text);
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
  const matching = first(".matching input", HTMLInputElement);
  const count = () => {
    const ticked = boxes.filter((box) => box.checked).length;
    master.checked = ticked === boxes.length;
    master.indeterminate = ticked > 0 && !master.checked;
    if (matching && !master.checked) matching.checked = false;
    first("[data-ticked]", HTMLElement)?.replaceChildren(matching?.checked ? "All selected" : ticked ? `${ticked} selected` : "");
  };
  master.addEventListener("change", () => boxes.forEach((box) => (box.checked = master.checked)));
  matching?.addEventListener("change", () => boxes.forEach((box) => (box.checked ||= matching.checked)));
  master.form?.addEventListener("change", count);
  count();
}

/** After an action from a row's menu, puts the focus on the row that now has that place. */
export function keepPlace() {
  const [rows, place] = [all(".links li", HTMLElement), sessionStorage.getItem(PLACE)];
  sessionStorage.removeItem(PLACE);
  rows[0]?.closest("form")?.addEventListener("submit", ({ submitter }) => {
    const index = rows.findIndex((row) => row.contains(submitter));
    if (index >= 0) sessionStorage.setItem(PLACE, String(index));
  });
  const [notice, row] = [first(".notice.good", HTMLElement), rows[Number(place)] ?? rows.at(-1)];
  if (place === null || !notice || !row) return;
  notice.classList.add("pinned");
  for (const status of all("[autofocus]", HTMLElement)) status.autofocus = false;
  first(".name", HTMLElement, row)?.focus();
  announce(notice.textContent);
}

/** Fetches the total of a list that was too long to count while the page was drawn. */
export async function completeTotal() {
  const total = first("[data-counts]", HTMLElement);
  if (!total) return;
  total.textContent = await request(total.dataset.counts ?? "").then((answer) => answer.json(), () => total.textContent);
}
