// Tables, and lists of the API as tables with pages.
import { hrefWith } from "../lib/address.js";
import { getPage } from "../lib/api.js";
import { h } from "./dom.js";
import { empty } from "./parts.js";
import { region } from "./region.js";

export const pageSize = 25;

/**
 * A column's kind is "number" to align it right, or "wide" for text that takes the room left over.
 * @template Row
 * @typedef {[name: string | HTMLElement, cell: (row: Row) => Child, kind?: "number" | "wide"][]} Columns
 */

/**
 * @template Row
 * @param {Row[]} rows
 * @param {Columns<Row>} columns
 * @param {Child} none what to say in place of no rows
 */
export function table(rows, columns, none) {
  if (rows.length === 0) return empty(none);
  return h("div", { class: "table" }, h("table", {},
    h("thead", {}, h("tr", {}, columns.map(([name, , kind]) => h("th", { scope: "col", class: kind }, name)))),
    h("tbody", {}, rows.map((row) => h("tr", {},
      columns.map(([name, cell, kind]) =>
        h("td", { "data-label": typeof name === "string" ? name : name.textContent, class: kind }, cell(row))))))));
}

/** @param {View} view @param {string | null} next a cursor @param {Child} [note] */
export function pager({ query }, next, note) {
  if (!query.cursor && next == null && !note) return null;
  return h("nav", { class: "pager", "aria-label": "Pages" }, note,
    query.cursor && h("a", { class: "button", href: hrefWith({ cursor: "" }) }, "First page"),
    next != null && h("a", { class: "button", href: hrefWith({ cursor: next }) }, "Next page"));
}

/**
 * The cursor is part of the view's address.
 * @template Row
 * @param {View} view @param {string} url @param {Query} filter @param {Columns<Row>} columns @param {Child} none
 */
export function list(view, url, filter, columns, none) {
  /** @type {() => Promise<Api.Page<Row>>} */
  const load = () => getPage(url, { ...filter, cursor: view.query.cursor, limit: pageSize });
  return region(view, load, ({ items, next }) => [
    table(items, columns, view.query.cursor || next ? "Nothing on this page." : none), pager(view, next),
  ], true);
}
