import { all, announce, element, fill } from "./dom.js";
import { choicesOf, namesOf, unquoted } from "./names.js";

/** @typedef {import("./names.js").Choice} Choice */

const MAX_OPTIONS = 8;
let pickers = 0;

/**
 * Turns each field of values with commas between them into a combobox that picks them by name. The
 * field stays in the form, hidden, and always has what the combobox shows.
 * @param {ParentNode} [within]
 */
export function enablePickers(within = document) {
  for (const field of all("input[data-picks]", HTMLInputElement, within)) new Picker(field);
}

class Picker {
  /** @param {HTMLInputElement} field */
  constructor(field) {
    this.field = field;
    this.kind = field.dataset.picks ?? "";
    this.values = split(field.value);
    /** @type {Choice[]} */
    this.options = [];
    this.active = -1;
    const label = field.labels?.[0]?.textContent.trim() ?? "";
    this.list = element("ul", { id: `picker-${++pickers}`, role: "listbox", ariaLabel: label, hidden: true });
    this.input = element("input", { role: "combobox", ariaLabel: label, ariaAutoComplete: "list", ariaExpanded: "false", autocomplete: "off", spellcheck: false });
    this.input.setAttribute("aria-controls", this.list.id);
    for (const name of ["id", "aria-invalid", "aria-describedby"].filter((name) => field.hasAttribute(name))) {
      this.input.setAttribute(name, field.getAttribute(name) ?? "");
      field.removeAttribute(name);
    }
    this.box = element("div", { className: "picker" }, this.input, this.list);
    field.hidden = true;
    (field.closest("label") ?? field).after(this.box);
    this.drawValues();

    this.input.addEventListener("input", () => this.typed());
    this.input.addEventListener("keydown", (event) => this.pressed(event));
    this.input.addEventListener("blur", () => this.add(this.meant()));
    // The focus must stay in the field while an option or a value's button is pressed.
    this.box.addEventListener("mousedown", (event) => event.target === this.input || event.preventDefault());
    this.box.addEventListener("click", ({ target }) => {
      this.input.focus();
      if (target === this.input || target === this.box) this.offer();
    });
  }

  typed() {
    const { value } = this.input;
    if (value.endsWith(",") && !value.trimStart().startsWith('"')) return this.add(this.meant());
    this.save();
    this.offer();
  }

  /** Returns what to add when the user moves on. Half a name means the highlighted choice, but any text can be a tag. */
  meant() {
    const { value } = this.input;
    return (this.kind !== "tag" && value.trim() && this.options[this.active]?.value) || value;
  }

  /** @param {KeyboardEvent} event */
  pressed(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const chosen = this.options[this.active]?.value ?? this.input.value;
    if (event.isComposing) return;
    if (step && this.list.hidden) this.offer(0);
    else if (step) this.activate((Math.max(this.active, step < 0 ? 0 : -1) + step + this.options.length) % this.options.length);
    else if (event.key === "Enter" && chosen.trim()) this.add(chosen);
    else if (event.key === "Escape" && !this.list.hidden) this.show([], -1);
    else if (event.key === "Backspace" && !this.input.value && this.values.length) this.remove(this.values.length - 1);
    else return;
    event.preventDefault();
  }

  /**
   * Lists the choices that match what is typed, those that start with it first.
   * @param {number} [active]
   */
  offer(active) {
    const typed = this.input.value.trim();
    const rank = (/** @type {Choice} */ choice) => {
      const [names, wanted] = [namesOf(this.kind, choice).map(plain), plain(typed)];
      if ([...names, plain(choice.value)].includes(wanted)) return 0;
      return names.some((name) => name.startsWith(wanted)) ? 1 : names.some((name) => name.includes(wanted)) ? 2 : 3;
    };
    const unused = choicesOf(this.kind).filter(({ value }) => !this.has(value));
    const matches = unused.filter((choice) => rank(choice) < 3).sort((one, other) => rank(one) - rank(other));
    const isNewTag = this.kind === "tag" && typed && !this.find(typed);
    const options = matches.slice(0, MAX_OPTIONS - Number(Boolean(isNewTag)));
    if (isNewTag) options.splice(options.filter((choice) => rank(choice) < 2).length, 0, { value: typed, name: `New tag “${typed}”` });
    this.show(options, active ?? (typed ? 0 : -1));
  }

  /**
   * @param {Choice[]} options
   * @param {number} active
   */
  show(options, active) {
    this.options = options;
    this.list.replaceChildren(...options.map(({ name, value }, index) =>
      element("li", { id: `${this.list.id}-${index}`, role: "option", onclick: () => this.add(value) }, name)));
    this.list.hidden = options.length === 0;
    this.input.ariaExpanded = String(!this.list.hidden);
    this.activate(active);
  }

  /** @param {number} index */
  activate(index) {
    this.active = index;
    all("li", HTMLElement, this.list).forEach((option, at) => (option.ariaSelected = String(at === index)));
    if (this.options[index]) this.input.setAttribute("aria-activedescendant", `${this.list.id}-${index}`);
    else this.input.removeAttribute("aria-activedescendant");
  }

  /** @param {string} text */
  add(text) {
    this.show([], -1);
    if (!text) return;
    for (const value of this.valuesIn(text)) if (!this.has(value)) this.values.push(value);
    this.input.value = "";
    this.drawValues();
    this.save();
  }

  /** @param {number} index */
  remove(index) {
    const [removed = ""] = this.values.splice(index, 1);
    announce(`Removed ${this.find(removed)?.name ?? removed}`);
    this.drawValues();
    this.save();
  }

  /**
   * Text that names no choice is kept as it is, for the server to accept or refuse.
   * @param {string} text
   */
  valuesIn(text) {
    return split(text).map((typed) => this.find(typed)?.value ?? typed);
  }

  /** @param {string} text */
  find(text) {
    const isSame = (/** @type {string} */ other) => other.toLowerCase() === text.toLowerCase();
    return choicesOf(this.kind).find((choice) => [choice.value, ...namesOf(this.kind, choice)].some(isSame));
  }

  /** @param {string} value */
  has(value) {
    return this.values.some((other) => other.toLowerCase() === value.toLowerCase());
  }

  save() {
    fill(this.field, [...this.values, ...this.valuesIn(this.input.value)].join(", "));
  }

  drawValues() {
    for (const old of all(".badge", HTMLElement, this.box)) old.remove();
    this.input.before(...this.values.map((value, index) => {
      const { name = unquoted(value), color = "" } = this.find(value) ?? {};
      const button = element("button", { type: "button", tabIndex: -1, ariaLabel: `Remove ${name}`, onclick: () => this.remove(index) }, "×");
      return element("span", { className: this.kind === "tag" ? `badge tag ${color}` : "badge" }, element("bdi", { className: "clipped" }, name), button);
    }));
    this.input.placeholder = this.values.length ? "" : this.field.placeholder;
  }
}

/**
 * Splits at the commas that are not inside a quoted value.
 * @param {string} text
 */
function split(text) {
  return (text.match(/\s*"(?:[^"]|"")*"\s*(?=,|$)|[^,]+/g) ?? []).map((value) => value.trim()).filter(Boolean);
}

/**
 * Drops letter case and accents, so that "cote" finds Côte d’Ivoire.
 * @param {string} text
 */
function plain(text) {
  return text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
}
