// Looks for a key in the state of many contracts.
import { get, path } from "./api.js";

export const maxContracts = 100;
const keysEach = 5;
const atOnce = 4;

/**
 * Finds the keys that begin with a text, or with a collection's prefix and that text. Equal ones come first.
 * @param {string} text @param {AbortSignal} signal
 */
export async function findKeys(text, signal) {
  /** @type {[Api.Page<Api.Contract>, Api.Page<Api.Collection>]} */
  const [contracts, collections] = await Promise.all([
    get("/v1/contracts", { limit: maxContracts }), get("/v1/collections", { limit: maxContracts }),
  ]);
  const places = [
    ...contracts.items.map(({ name }) => ({ contract: name, prefix: text })),
    ...collections.items.map(({ contract, prefix }) => ({ contract, prefix: prefix + text })),
    { contract: "sys.locks", prefix: `lock:${text}` },
  ];
  /** @type {Map<string, Api.StateItem & {contract: string, exact: boolean}>} */
  const found = new Map();
  /** @type {{contract: string, prefix: string}[]} */
  const more = [];
  async function work() {
    for (let place = places.shift(); place && !signal.aborted; place = places.shift()) {
      const { contract, prefix } = place;
      // The server refuses a prefix that no key can have.
      const { items = [], next = null } = await get(path`/v1/state/${contract}`, { prefix, limit: keysEach })
        .catch((error) => (error.status === 400 ? {} : Promise.reject(error)));
      for (const item of items) found.set(`${contract} ${item.key}`, { ...item, contract, exact: item.key === prefix });
      if (next != null) more.push(place);
    }
  }
  await Promise.all(Array.from({ length: atOnce }, work));
  const keys = [...found].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, item]) => item)
    .sort((a, b) => Number(b.exact) - Number(a.exact));
  return { keys, more, partial: contracts.next != null || collections.next != null };
}
