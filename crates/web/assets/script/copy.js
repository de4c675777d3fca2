import { all, announce } from "./dom.js";

const CONFIRMATION_MS = 2000;

export function enableCopying() {
  for (const button of all("[data-copy]", HTMLButtonElement)) {
    const label = button.querySelector("span");
    const [usual, usualName] = [label?.textContent ?? "", button.ariaLabel];
    button.addEventListener("click", async () => {
      const isCopied = await copy(button.dataset.copy ?? "");
      button.classList.toggle("copied", isCopied);
      button.ariaLabel = isCopied ? "Copied" : "Not copied";
      label?.replaceChildren(button.ariaLabel);
      announce(isCopied ? "Copied" : "The browser did not allow copying");
      setTimeout(() => {
        button.classList.remove("copied");
        label?.replaceChildren(usual);
        button.ariaLabel = usualName;
      }, CONFIRMATION_MS);
    });
  }
}

/**
 * @param {string} text
 * @returns {Promise<boolean>}
 */
async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // A page that came over plain http has no `navigator.clipboard`.
    const focused = document.activeElement;
    const field = Object.assign(document.createElement("textarea"), { value: text, className: "unseen" });
    focused?.after(field);
    field.select();
    const isCopied = document.execCommand("copy");
    field.remove();
    if (focused instanceof HTMLElement) focused.focus();
    return isCopied;
  }
}
