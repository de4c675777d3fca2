import { all, first } from "./dom.js";

/** Shows the value under the pointer. To a keyboard and a screen reader the graph is a slider. */
export function enableChart() {
  const chart = first(".chart", HTMLElement);
  const marker = first(".marker", HTMLElement);
  const dot = first(".marker .dot", HTMLElement);
  const tip = first(".marker .tip", HTMLElement);
  if (!chart || !marker || !dot || !tip) return;
  const rows = all(".values tbody tr", HTMLTableRowElement);
  const names = all(".values thead th.end", HTMLElement).map((heading) => heading.textContent);
  const isSideBySide = Boolean(chart.closest(".side-by-side"));
  const last = rows.length - 1;
  let current = last;

  /** @param {number} index */
  const moveTo = (index) => {
    current = Math.max(0, Math.min(last, index));
    const row = rows[current];
    const [when, ...counts] = [...(row?.cells ?? [])].map((cell) => cell.textContent);
    const single = `${counts[0]} ${counts[0] === "1" ? "click" : "clicks"}`;
    const named = counts.map((count, line) => `${count} · ${names[line]}`);
    const [counted, ...further] = isSideBySide ? [when, ...named] : [single, when, ...named.slice(1)];
    const across = last === 0 ? 0.5 : current / last;
    marker.style.left = `${across * 100}%`;
    dot.style.top = `${row?.dataset.y}%`;
    tip.textContent = [counted, ...further].join("\n");
    tip.classList.toggle("flipped", across > 0.5);
    chart.setAttribute("aria-valuenow", String(current));
    chart.setAttribute("aria-valuetext", `${when}: ${(isSideBySide ? named : [single, ...named.slice(1)]).join(", ")}`);
  };

  chart.tabIndex = 0;
  chart.setAttribute("role", "slider");
  chart.setAttribute("aria-label", "Clicks by people over time");
  chart.setAttribute("aria-valuemin", "0");
  chart.setAttribute("aria-valuemax", String(last));
  moveTo(last);

  for (const type of /** @type {const} */ (["pointerdown", "pointermove"])) {
    chart.addEventListener(type, (event) => {
      const { left, width } = chart.getBoundingClientRect();
      moveTo(Math.round(((event.clientX - left) / width) * last));
      marker.hidden = false;
    });
  }
  for (const type of ["focus", "blur", "pointerleave"]) {
    chart.addEventListener(type, () => (marker.hidden = document.activeElement !== chart));
  }
  chart.addEventListener("keydown", (event) => {
    const step = STEPS.get(event.key);
    if (step === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    moveTo(current + step);
  });
}

const STEPS = new Map([
  ["ArrowLeft", -1],
  ["ArrowDown", -1],
  ["ArrowRight", 1],
  ["ArrowUp", 1],
  ["PageDown", -10],
  ["PageUp", 10],
  ["Home", -Infinity],
  ["End", Infinity],
]);
