import { all, element, first } from "./dom.js";

const PLACE = "hopwell-report-place";

/** Offers the time zones that the browser knows, which spares every page a list of hundreds. */
export function suggestTimeZones() {
  const list = first("#zones", HTMLDataListElement);
  const fillList = () => {
    const names = new Set(["UTC", ...Intl.supportedValuesOf("timeZone")]);
    list?.replaceChildren(...[...names].map((value) => element("option", { value })));
    first("#tz", HTMLInputElement)?.select();
  };
  list?.closest("details")?.addEventListener("toggle", fillList, { once: true });
}

/** Keeps the page where it is when a filter or a period is chosen, although that loads it anew. */
export function keepReportInView() {
  const [report, place] = [first(".report", HTMLElement), sessionStorage.getItem(PLACE)];
  sessionStorage.removeItem(PLACE);
  if (!report) return;
  // The toolbar comes back into view, since it shows the new filter.
  if (place !== null) scrollBy(0, report.getBoundingClientRect().top - Math.max(16, Number(place)));
  const remember = (/** @type {string | null | undefined} */ address) => {
    if (!address || new URL(address, location.href).pathname !== location.pathname) return;
    sessionStorage.setItem(PLACE, String(report.getBoundingClientRect().top));
  };
  for (const link of all("a[href]", Element, report)) {
    link.addEventListener("click", () => remember(link.getAttribute("href")));
  }
  for (const form of all("form", HTMLFormElement, report)) {
    form.addEventListener("submit", () => remember(form.getAttribute("action")));
  }
}
