/** Keeps Back and Reload from sending a form again, and from bringing back one with old values. */
export function keepHistoryFresh() {
  // A page that answered a form then reloads as an ordinary page.
  history.replaceState(history.state, "");
  addEventListener("pageshow", (event) => {
    if (!event.persisted || !document.querySelector("main form[method=post]")) return;
    // On a slow connection the old page stays for a while, and a click would cancel the reload.
    document.body.inert = true;
    location.reload();
  });
}
