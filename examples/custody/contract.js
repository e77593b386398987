// Custody of goods. Each item has one custodian. A hand-over takes both sides: the custodian offers
// the item, and the receiver accepts it and records its condition. The ledger keeps the whole chain.
import { Refusal } from "./indenture/index.js";

/**
 * @typedef {import("./indenture/index.js").Call} Call
 * @typedef {{id: string, description: string, custodian: string, offered_to: string | null, links: number}} Item
 */

/** @type {import("./indenture/index.js").Contract} */
export const contract = {
  abi: new URL("abi.json", import.meta.url),
  actions: {
    async register(call, { id, description, condition }) {
      if (await call.get(`item:${id}`)) throw new Refusal("item_exists", `the id ${id} is taken`);
      take(call, { id, description, custodian: call.sender, offered_to: null, links: 0 }, condition);
    },

    async offer(call, { id, to = null }) {
      const item = await find(call, id);
      if (item.custodian !== call.sender) throw new Refusal("not_custodian", `${item.custodian} has ${id}`);
      if (to && !(await call.exists(to))) throw new Refusal("unknown_account", `there is no account ${to}`);
      call.put(`item:${id}`, { ...item, offered_to: to });
      call.emit("offered", { id, from: call.sender, to });
    },

    async accept(call, { id, condition }) {
      const item = await find(call, id);
      if (item.offered_to !== call.sender) throw new Refusal("not_offered", `${id} is not offered to ${call.sender}`);
      call.delete(`held:${item.custodian}:${id}`);
      take(call, item, condition);
    },

    async chain(call, { id, after }) {
      await find(call, id);
      return list(call, `link:${id}:`, after);
    },

    held(call, { custodian, after }) {
      return list(call, `held:${custodian}:`, after);
    },
  },
};

/** @param {Call} call @param {string} id @returns {Promise<Item>} */
async function find(call, id) {
  const item = await call.get(`item:${id}`);
  if (!item) throw new Refusal("unknown_item", `there is no item ${id}`);
  return item;
}

/** @param {Call} call @param {Item} item @param {string} condition */
function take(call, item, condition) {
  const { id, links } = item, link = { id, custodian: call.sender, condition, time: call.time, transaction: call.id };
  // Keys sort as text, so the number is padded.
  call.put(`link:${id}:${String(links).padStart(10, "0")}`, link);
  call.put(`held:${call.sender}:${id}`, id);
  call.put(`item:${id}`, { ...item, custodian: call.sender, offered_to: null, links: links + 1 });
  call.emit("taken", link);
}

/** @param {Call} call @param {string} prefix @param {string | undefined} after */
async function list(call, prefix, after) {
  const { items, next } = await call.page({ prefix, after });
  return { items: items.map((item) => item.value), next };
}
