import { all, fill, first } from "./dom.js";
import { address, messageOf, request } from "./requests.js";

/** A browser may drop the server's refusal while it is still sending, so this is checked here too. */
const MAX_BYTES = 10 * 1024 * 1024;

/** Uploads an image as soon as it is chosen, and puts its id or its URL into the form. */
export function enableUploads() {
  for (const group of all("[data-uploads]", HTMLElement)) {
    const chooser = first("[type=file]", HTMLInputElement, group);
    const field = first("[name]", HTMLInputElement, group);
    const status = first("[role=status]", HTMLElement, group);
    if (!chooser || !field || !status) continue;
    const [picture, clear] = [first("img", HTMLImageElement, group), first("[data-clears]", HTMLElement, group)];
    const report = (/** @type {string} */ text, isError = false) => {
      status.textContent = text;
      status.classList.toggle("error", isError);
    };
    const showLogo = (/** @type {string | undefined} */ id) => {
      if (picture && id) picture.src = address(`/images/${id}`);
      for (const part of [picture, clear]) part?.toggleAttribute("hidden", !id);
    };
    chooser.parentElement?.removeAttribute("hidden");
    showLogo(picture?.hidden ? undefined : field.value);

    let isUploading = false;
    field.form?.addEventListener("submit", (event) => {
      if (!isUploading) return;
      event.preventDefault();
      report("The image is still being uploaded. Try again in a moment.", true);
    });
    chooser.addEventListener("change", async () => {
      const file = chooser.files?.[0];
      if (!file) return;
      try {
        if (file.size > MAX_BYTES) throw new Error("The file is larger than 10 MB.");
        isUploading = true;
        report("Uploading…");
        const image = await (await request(address("/images", group.dataset.owner), file)).json();
        fill(field, image[group.dataset.uploads ?? ""]);
        showLogo(image.id);
        report(`Uploaded ${file.name}.`);
      } catch (error) {
        report(messageOf(error), true);
      }
      isUploading = false;
      chooser.value = "";
    });
    clear?.addEventListener("click", () => {
      fill(field, "false");
      showLogo(undefined);
      report("No logo.");
      chooser.focus();
    });
  }
}
