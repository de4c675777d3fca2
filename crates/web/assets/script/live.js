import { first } from "./dom.js";
import { messageOf, request } from "./requests.js";

const EVERY_MS = 3000;

/** Keeps the list of clicks up to date while its tab is in view. */
export function followClicks() {
  const list = first("[data-live]", HTMLElement);
  const pause = first("[data-pauses]", HTMLButtonElement);
  const status = first("[data-live-status]", HTMLElement);
  if (!list || !pause || !status) return;
  let isPaused = false;
  const say = (/** @type {string} */ text) => status.textContent === text || status.replaceChildren(text);

  const refresh = async () => {
    const page = new DOMParser().parseFromString(await (await request(location.href)).text(), "text/html");
    const fresh = first("[data-live]", HTMLElement, page);
    if (!fresh || isPaused) return;
    say("");
    // New rows would take the keyboard's place away.
    if (fresh.isEqualNode(list) || list.querySelector(":focus-visible")) return;
    const across = list.firstElementChild?.scrollLeft ?? 0;
    list.replaceChildren(...fresh.childNodes);
    list.firstElementChild?.scrollTo(across, 0);
  };
  const keepRefreshing = async () => {
    if (!isPaused && !document.hidden) await refresh().catch((error) => say(messageOf(error)));
    setTimeout(keepRefreshing, EVERY_MS);
  };

  pause.hidden = false;
  pause.addEventListener("click", () => {
    isPaused = !isPaused;
    pause.textContent = isPaused ? "Resume" : "Pause";
    say(isPaused ? "Paused." : "");
  });
  setTimeout(keepRefreshing, EVERY_MS);
}
