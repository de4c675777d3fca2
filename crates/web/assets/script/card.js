import { first } from "./dom.js";
import { address, fieldsOf, messageOf, request } from "./requests.js";

/** @typedef {{title: string, description: string, image: string | null, remark: string, is_left_to_page: boolean}} Card */

/** Shows the link's social card, or else the one that its destination gives itself. */
export class CardPreview {
  /** @param {HTMLFormElement} form */
  constructor(form) {
    this.form = form;
    this.figure = first(".card-preview", HTMLElement, form);
    this.button = first(".card-preview button", HTMLButtonElement, form);
    this.picture = first(".card-preview img", HTMLImageElement, form);
    this.isLeftToPage = this.figure?.hasAttribute("data-left-to-page") ?? false;
    /** @type {{url: string, card: Card} | undefined} */
    this.fetched = undefined;

    // A card's image may have been deleted.
    this.picture?.addEventListener("error", () => this.picture?.setAttribute("hidden", ""));
    if (this.picture?.complete && !this.picture.naturalWidth) this.picture.hidden = true;
    this.button?.addEventListener("click", () => this.fetch());
    this.offerFetch();
    if (this.isLeftToPage && this.figure?.hasAttribute("data-fetches-now")) this.fetch();
  }

  /** @param {Card} typed */
  update(typed) {
    this.isLeftToPage = typed.is_left_to_page;
    this.draw(this.isLeftToPage && this.fetched?.url === this.destination() ? this.fetched.card : typed);
  }

  /** A new destination is fetched only on request, because it may work only once. */
  offerFetch() {
    if (this.button) this.button.hidden = !this.isLeftToPage || !this.destination() || this.fetched?.url === this.destination();
  }

  async fetch() {
    const [url, fields] = [this.destination(), fieldsOf(this.form)];
    const wanted = new URLSearchParams({ long_url: url, owner: fields.get("owner") ?? "", csrf: fields.get("csrf") ?? "" });
    const description = first("[data-card=description]", HTMLElement, this.form);
    description?.replaceChildren("Fetching the page…");
    try {
      const card = await (await request(address("/builder/page"), wanted)).json();
      this.fetched = { url, card };
      if (this.isLeftToPage && url === this.destination()) this.draw(card);
    } catch (error) {
      if (this.isLeftToPage && url === this.destination()) description?.replaceChildren(messageOf(error));
    }
  }

  /** @param {Card} card */
  draw({ image, title, description, remark }) {
    for (const [part, text] of Object.entries({ title, description, remark })) first(`[data-card=${part}]`, HTMLElement, this.form)?.replaceChildren(text);
    showImage(this.picture, image);
    this.offerFetch();
  }

  destination() {
    return first("#long_url", HTMLInputElement, this.form)?.value.trim() ?? "";
  }
}

/**
 * @param {HTMLImageElement | undefined} image
 * @param {string | null} path
 */
export function showImage(image, path) {
  if (!image) return;
  const isNew = path && image.getAttribute("src") !== path;
  if (isNew) image.src = path;
  image.hidden = !path || (!isNew && image.complete && !image.naturalWidth);
}
