import { stringify } from "./json.js";

// One step stays well within what a transaction may do, even if each record gives several writes.
const STEP_RECORDS = 200;
const STEP_CHARACTERS = 512 << 10;

/**
 * Makes the handler of an action that the ABI marks as a migration. The ledger runs it in steps, each a transaction,
 * until convert has had every key that begins with prefix, in order.
 * @param {string} prefix
 * @param {(call: import("./call.js").Call, item: import("./state.js").Item) => unknown} convert
 * @returns {import("./contract.js").Handler}
 */
export function migration(prefix, convert) {
  return async (call, args) => {
    let count = 0, size = 0;
    for await (const item of call.scan({ prefix, after: args.after, limit: STEP_RECORDS })) {
      size += stringify(item.value).length;
      await convert(call, item);
      if (++count === STEP_RECORDS || size >= STEP_CHARACTERS) return { next: item.key, count };
    }
    return { next: null, count };
  };
}
