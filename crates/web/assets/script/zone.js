import { first } from "./dom.js";

const YEAR_SECONDS = 365 * 24 * 3600;

/** Tells the server the viewer's time zone, in which it draws all times. */
export function shareTimeZone() {
  const cookie = `hopwell_zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}`;
  const isShared = () => document.cookie.split("; ").includes(cookie);
  if (isShared()) return;
  const path = document.documentElement.dataset.root;
  const secure = location.protocol === "https:" ? "; Secure" : "";
  document.cookie = `${cookie}; Path=${path}; Max-Age=${YEAR_SECONDS}; SameSite=Lax${secure}`;
  // If the browser refuses cookies, the page would reload for ever.
  if (isShared() && first("[data-redraw-in-zone]", HTMLElement)) location.reload();
}
