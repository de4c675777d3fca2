import { all, element, first } from "./dom.js";

const STEPS = new Map([
  ["ArrowLeft", -1],
  ["ArrowRight", 1],
]);

/** Shows one part of a card at a time. The choice outlasts a change of filter or period. */
export function enableTabs() {
  for (const card of all("[data-tabs]:has(.tab + .tab)", HTMLElement)) {
    const key = `hopwell-tab-${card.dataset.tabs}`;
    const panels = all(".tab", HTMLElement, card);
    const tabs = panels.map((panel, index) => {
      const [heading, id] = [first("h2", HTMLElement, panel), `${key}-${index}`];
      heading?.classList.add("unseen");
      Object.assign(panel, { id: `${id}-panel`, role: "tabpanel" }).setAttribute("aria-labelledby", id);
      const tab = element("button", { type: "button", id, role: "tab" }, heading?.textContent ?? "");
      tab.setAttribute("aria-controls", panel.id);
      return tab;
    });
    const show = (/** @type {HTMLElement | undefined} */ chosen) => {
      tabs.forEach((tab, index) => {
        Object.assign(tab, { ariaSelected: String(tab === chosen), tabIndex: tab === chosen ? 0 : -1 });
        panels[index]?.toggleAttribute("hidden", tab !== chosen);
      });
    };
    const choose = (/** @type {HTMLElement | undefined} */ tab) => {
      show(tab);
      tab?.focus();
      sessionStorage.setItem(key, tab?.textContent ?? "");
    };
    tabs.forEach((tab, index) => {
      tab.addEventListener("click", () => choose(tab));
      tab.addEventListener("keydown", (event) => {
        const step = STEPS.get(event.key);
        if (step && !event.altKey && !event.metaKey) choose(tabs.at((index + step) % tabs.length));
      });
    });
    card.prepend(element("div", { role: "tablist", ariaLabel: card.dataset.tabs }, ...tabs));
    show(tabs.find((tab) => tab.textContent === sessionStorage.getItem(key)) ?? tabs[0]);
  }
}
