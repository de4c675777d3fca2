/** Keeps Back and Reload from sending a form again, and from showing one that has been sent. */
export function keepHistoryFresh() {
  // A page that answered a form then reloads as an ordinary page.
  history.replaceState(history.state, "");
  let wasSent = false;
  addEventListener("submit", (event) => {
    wasSent ||= !event.defaultPrevented && event.target instanceof HTMLFormElement && event.target.method === "post";
  });
  addEventListener("pageshow", (event) => {
    if (event.persisted && wasSent) location.reload();
  });
}
