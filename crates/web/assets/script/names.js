import { all, first } from "./dom.js";

/** @typedef {{value: string, name: string, color?: string}} Choice */

const LETTERS = [..."abcdefghijklmnopqrstuvwxyz"];
/** The regional variants and three-letter codes that browsers send most. Any other can be typed. */
const FURTHER_LANGUAGES = ["en-GB", "en-US", "es-MX", "fil", "fr-CA", "pt-BR", "pt-PT", "zh-CN", "zh-TW"];
/** The systems whose names are not just their codes with a capital. */
const SPELLINGS = ["iOS", "macOS", "ChromeOS", "HarmonyOS", "BSD", "tvOS", "webOS", "PlayStation", "KaiOS", "BlackBerry", "Windows Phone"];
/**
 * What people also call a choice. Without this, "UK" would find only Ukraine.
 * @type {Record<string, string[]>}
 */
const OTHER_NAMES = {
  AE: ["UAE"], CI: ["Ivory Coast"], CZ: ["Czech Republic"], GB: ["UK", "Britain", "Great Britain"], KR: ["Korea"], NL: ["Holland"],
  TR: ["Turkey"], US: ["USA", "America"], ios: ["iPhone", "iPad"], macos: ["Mac"], mobile: ["Phone"], desktop: ["Computer", "Laptop", "PC"],
};

/** @type {Map<string, Choice[]>} */
const known = new Map();

/**
 * Returns what can be picked. Countries and languages get the names that the browser knows.
 * @param {string} kind `country`, `language`, `os`, `device` or `tag`
 */
export function choicesOf(kind) {
  const choices = known.get(kind) ?? read(kind);
  known.set(kind, choices);
  return choices;
}

/**
 * Returns every name by which a choice is found.
 * @param {string} kind
 * @param {Choice} choice
 */
export function namesOf(kind, { name, value }) {
  return [name, ...(kind === "tag" ? [] : (OTHER_NAMES[value] ?? []))];
}

/**
 * @param {string} kind
 * @returns {Choice[]}
 */
function read(kind) {
  if (kind === "country") return named("region", first("#known-country", HTMLElement)?.dataset.codes?.split(" ") ?? []);
  if (kind === "language") {
    const pairs = LETTERS.flatMap((one) => LETTERS.map((two) => one + two));
    return named("language", [...pairs.filter((code) => Intl.getCanonicalLocales(code)[0] === code), ...FURTHER_LANGUAGES]);
  }
  return all(`#known-${kind} option`, HTMLOptionElement).map(({ value, dataset }) => {
    if (kind === "tag") return { value, name: unquoted(value), color: dataset.color };
    return { value, name: SPELLINGS.find((name) => name.toLowerCase() === value) ?? value.charAt(0).toUpperCase() + value.slice(1) };
  });
}

/**
 * @param {"region" | "language"} type
 * @param {string[]} codes
 */
function named(type, codes) {
  const names = new Intl.DisplayNames("en", { type, fallback: "none", languageDisplay: "standard" });
  const choices = codes.map((value) => ({ value, name: names.of(value) ?? "" })).filter(({ name }) => name);
  return choices.sort((one, other) => one.name.localeCompare(other.name));
}

/**
 * A tag that contains a comma is written in quotes, as in CSV.
 * @param {string} value
 */
export function unquoted(value) {
  return /^"(?:[^"]|"")*"$/.test(value) ? value.slice(1, -1).replaceAll('""', '"') : value;
}
