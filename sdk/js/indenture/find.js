import { plain } from "./json.js";
import { State } from "./state.js";

const QUERY_MEMBERS = [
  "contract", "collection", "index", "equal", "gt", "gte", "lt", "lte", "descending", "after", "limit",
];

/**
 * @typedef {object} Query Selects records of a collection, in the order of one of its indexes. Ties are ordered by key.
 * @property {string} [contract]
 * @property {string} collection
 * @property {string[]} index The fields of an index, as the ABI lists them.
 * @property {unknown[]} [equal] Values for the index's first fields. null matches the records that lack the field.
 * @property {unknown} [gt] These four bound the field that follows those of equal, unless they are null or undefined.
 * @property {unknown} [gte]
 * @property {unknown} [lt]
 * @property {unknown} [lte]
 * @property {boolean} [descending]
 * @property {string | null} [after] The next of the page before.
 * @property {number} [limit] The size of a page: 100 by default, and 1,000 at most.
 */

/** Reads of a collection. */
export class Finder extends State {
  /**
   * Reads one page of a query, with the call's own writes and deletes laid over it.
   * @param {Query} query @returns {Promise<import("./state.js").Page>}
   */
  async findPage(query) {
    checkQuery(query);
    const given = Object.entries(plain(query)).filter(([, value]) => value !== null);
    const { items, next } = await this._read("find", {
      ...Object.fromEntries(given), contract: query.contract || this.receiver, limit: this._pageSize(query.limit),
      writes: this._owns(query.contract) ? Object.fromEntries(this._writes) : {},
    });
    return { items: items ?? [], next: next || null };
  }

  /**
   * Yields every record of a query, each only once, even if the loop moves it further along the index.
   * @param {Query} query @returns {AsyncGenerator<import("./state.js").Item>}
   */
  async *find(query) {
    checkQuery(query);
    const seen = new Set();
    pages: for (let { after } = query; ;) {
      const page = await this.findPage({ ...query, after }), writes = new Map(this._writes);
      for (const item of page.items) {
        if (seen.has(item.key)) continue;
        // The loop has changed it, so it may no longer match.
        if (this._owns(query.contract) && this._writes.get(item.key) !== writes.get(item.key)) continue pages;
        seen.add(item.key);
        yield item;
      }
      if (!page.next) return;
      after = page.next;
    }
  }
}

/**
 * A misspelt member, or a value that is missing by accident, would otherwise select other records.
 * @param {Query} query
 */
function checkQuery(query) {
  if (typeof query !== "object" || !query || Object.keys(query).some((name) => !QUERY_MEMBERS.includes(name))) {
    throw new TypeError(`a query is an object with only ${QUERY_MEMBERS.join(", ")}`);
  }
  const { index, equal = [] } = query;
  if (!Array.isArray(index) || !Array.isArray(equal) || equal.includes(undefined)) {
    throw new TypeError("a query's index and equal are arrays, in which nothing is undefined");
  }
}
