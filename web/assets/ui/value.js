// Shows JSON from the ledger, with every digit.
import { counted } from "../lib/format.js";
import { isObject } from "../lib/json.js";
import { h } from "./dom.js";

const lineChars = 160;
// Past this a value is plain text, since colouring costs an element a token.
const colouredChars = 20_000;
const token = /("(?:[^"\\]|\\.)*(?:":?)?|-?\d[\d.eE+-]*|true|false|null)/;
// These would reorder or hide the text around them.
const invisible = /[\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]/g;

/** @param {unknown} data @param {number} indent */
function encode(data, indent) {
  return JSON.stringify(data ?? null, null, indent)
    .replace(invisible, (character) => `\\u${character.charCodeAt(0).toString(16)}`);
}

/** @param {string} text */
function coloured(text) {
  if (text.length > colouredChars) return text;
  return text.split(token).map((part, i) => {
    if (i % 2 === 0) return part;
    return h("span", {
      class: part.endsWith('":') ? "json-name" : part.startsWith('"') ? "json-string" : "json-literal",
    }, part);
  });
}

/** @param {unknown} data */
export const jsonBlock = (data) => h("pre", { class: "json", tabindex: 0 }, coloured(encode(data, 2)));

/**
 * A short value is one line. A long one shows its start, and opens to the whole.
 * @param {unknown} data
 */
export function value(data) {
  const line = encode(data, 1).replace(/\n */g, " ");
  if (line.length <= lineChars) return h("code", { class: "json" }, coloured(line));
  // A number is shown whole or not at all.
  const start = line.slice(0, lineChars / 2).replace(/[\d.]+$/, "");
  const size = Array.isArray(data)
    ? counted(data.length, "item")
    : isObject(data) ? counted(Object.keys(data).length, "member") : counted(line.length, "character");
  return h("details", { class: "value" },
    h("summary", {}, h("code", { class: "json" }, coloured(start), "…"), " ", h("small", { class: "muted" }, size)),
    jsonBlock(data));
}
