// The list of collections, and one as a table.
import { hrefWith } from "../lib/address.js";
import { get, getPage, path, withQuery } from "../lib/api.js";
import { apiQuery, columnsOf, conditionsOf } from "../lib/collection-query.js";
import { download } from "../lib/download.js";
import { amount } from "../lib/format.js";
import { h, show } from "../ui/dom.js";
import { once } from "../ui/form.js";
import {
  badge, blockLink, card, code, contractLink, empty, failure, keyLink, link, moment, muted, page,
} from "../ui/parts.js";
import { region } from "../ui/region.js";
import { list, pageSize, pager, table } from "../ui/table.js";
import { controls } from "./collection-controls.js";
import { contractPage } from "./contracts.js";
import { progress } from "./progress.js";

/** @param {string} contract @param {string} name */
export const collectionLink = (contract, name) => link(path`/contracts/${contract}/collections`, name, { name });

/** @type {import("../ui/table.js").Columns<Api.Collection>} */
const collectionColumns = [
  ["Name", (shown) => collectionLink(shown.contract, shown.name)],
  ["Contract", (shown) => contractLink(shown.contract)],
  ["Fields", (shown) => shown.fields.map(({ name }) => name).join(", "), "wide"],
  ["In SQL", (shown) => code(shown.table)],
  ["Status", (shown) => badge(shown.ready ? "ready" : "filling")],
];

const howToDeclare = ["An ABI declares them under ", code("collections"), "."];

/** @param {View} view */
export function collections(view) {
  return page({ title: "Collections", about: "Contracts' records, as tables to filter, total and export." },
    card("", list(view, "/v1/collections", {}, collectionColumns, ["No collections. ", howToDeclare])));
}

/** @param {string} contract @param {Api.Field} field @param {any} data @returns {Child} */
function cell(contract, { name, type }, data) {
  if (data === null) return muted("—");
  if (name === "key") return keyLink(contract, data);
  if (name === "block_num") return blockLink(data);
  if (type === "time") return moment(data);
  if (type === "text") return h("bdi", {}, data);
  const text = typeof data === "string" ? data : JSON.stringify(data);
  return type === "decimal" ? amount(text) : text;
}

/** @param {View} view @param {string} name of a column */
function sorter({ query }, name) {
  const now = query.order === `${name}.asc` ? "ascending" : query.order === `${name}.desc` ? "descending" : null;
  return h("a", {
    href: hrefWith({ order: `${name}.${now === "ascending" ? "desc" : "asc"}`, cursor: "" }), class: "sorter",
    "data-order": now, "aria-label": `Sort by ${name}${now ? `, now ${now}` : ""}`,
  }, name);
}

/** @param {View} view @param {Api.Collection} shown @param {string} url */
function rows(view, shown, url) {
  const { query } = view;
  /** @type {import("../ui/table.js").Columns<Record<string, unknown>>} */
  const columns = columnsOf(shown, query).map((field) => [
    sorter(view, field.name), (row) => cell(shown.contract, field, row[field.name]),
    field.type === "text" ? "wide" : field.type === "decimal" || field.type === "integer" ? "number" : undefined,
  ]);
  const none = conditionsOf(query).length ? "No record passes the filters." : "It has no record that you can see.";
  // A query may take seconds, so it is not repeated as a list is.
  return region(view, () => getPage(url, { ...apiQuery(shown, query), cursor: query.cursor, limit: pageSize }),
    ({ items, next, block_num }) => [
      table(items, columns, query.cursor || next ? "Nothing on this page." : none),
      pager(view, next, block_num ? muted(["As of block ", blockLink(block_num)]) : null),
    ]);
}

/** @param {View} view @param {Api.Collection} shown */
function collectionCard(view, shown) {
  const url = path`/v1/collections/${shown.contract}/${shown.name}`;
  const trouble = h("div");
  const exporter = h("form", {}, h("button", { title: "All pages, with these filters and columns" }, "Export CSV"));
  exporter.onsubmit = once(exporter, async () => {
    show(trouble);
    await download(withQuery(url, apiQuery(shown, view.query)), "text/csv", `${shown.contract}-${shown.name}.csv`,
      view.signal).catch((error) => show(trouble, failure(error)));
  });
  return card([shown.name, exporter], trouble, controls(view, shown), rows(view, shown, url));
}

/** @param {View} view @param {string} contract */
export function collection(view, contract) {
  /** @param {Api.Page<Api.Collection>} all */
  function render({ items }) {
    const chosen = items.find(({ name }) => name === (view.query.name ?? name));
    return [
      items.length > 1 && h("nav", { class: "tools choices", "aria-label": "Collections" }, items.map(({ name }) =>
        Object.assign(collectionLink(contract, name), { ariaCurrent: name === chosen?.name ? "page" : null }))),
      chosen
        ? collectionCard(view, chosen)
        : card("", empty(items.length ? "It has no such collection." : ["It has no collections. ", howToDeclare])),
    ];
  }
  return contractPage(view.path, contract, progress(view, contract),
    region(view, () => get("/v1/collections", { contract }), render));
}
