import { all, fill, first } from "./dom.js";
import { address, fieldsOf, messageOf, request } from "./requests.js";

/** Offers the workspace's earlier values, which are fetched when a UTM field first gets the focus. */
export function suggestUtmValues() {
  first(".utm", HTMLElement)?.addEventListener("focusin", async () => {
    const owner = first("[data-owner]", HTMLElement)?.dataset.owner;
    /** @type {string[][]} */
    const values = await request(address("/builder/suggestions", owner)).then((answer) => answer.json(), () => []);
    for (const list of all("[data-suggests]", HTMLDataListElement)) {
      list.replaceChildren(...(values[Number(list.dataset.suggests)] ?? []).map((value) => new Option("", value)));
    }
  }, { once: true });
}

/** Fills the builder's UTM fields from a template, and saves them as one. */
export function enableTemplates() {
  const bar = first(".templates", HTMLElement);
  const form = bar?.closest("form");
  if (!bar || !form) return;
  const [select, name, button] = [first("select", HTMLSelectElement, bar), first("input", HTMLInputElement, bar), first("button", HTMLElement, bar)];
  if (!select || !name || !button) return;
  bar.hidden = false;
  select.addEventListener("change", () => {
    if (!select.value) return;
    const values = JSON.parse(select.value);
    // A template without a campaign keeps the one that is typed, since it serves many campaigns.
    all(".utm input", HTMLInputElement).forEach((field, index) => fill(field, values[index] || (field.name === "utm_campaign" ? field.value : "")));
  });
  name.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    button.click();
  });
  button.addEventListener("click", async () => {
    const body = fieldsOf(form);
    body.set("template_name", name.value);
    body.set("owner", first("[data-owner]", HTMLElement)?.dataset.owner ?? "");
    const report = (/** @type {string} */ text) => first("[role=status]", HTMLElement, bar)?.replaceChildren(text);
    try {
      const saved = await (await request(address("/builder/template"), body)).json();
      [...select.options].find((option) => option.text.toLowerCase() === saved.name.toLowerCase())?.remove();
      select.append(new Option(saved.name, JSON.stringify(saved.utm), false, true));
      select.hidden = false;
      name.value = "";
      report(`Saved the template “${saved.name}”.`);
    } catch (error) {
      report(messageOf(error));
    }
  });
}
