// Compares a receipt, as a reader is shown it, with its leaf and its sealed parts.
import { decode, decodeText, fromHex, hex, sha256 } from "./bytes.js";
import { parse } from "./json.js";

/** @param {Api.Receipt} receipt */
export const lastExplicit = (receipt) => receipt.actions.filter(({ depth }) => depth === 0).at(-1);

/**
 * Takes from a receipt what its leaf leaves out: all that has an audience, and the wording of a built-in refusal.
 * @param {Api.Receipt} receipt @param {Api.Receipt} leaf @returns {Record<string, unknown>}
 */
export function hashedPart(receipt, leaf) {
  let { error } = receipt;
  if (error?.audience && leaf.error?.code === "sealed") error = { ...leaf.error, contract: error.contract };
  if (error && leaf.error?.facts) error = { ...error, message: "", http_status: undefined };
  if (!leaf.sealed) return { ...receipt, error };
  const actions = receipt.actions.map((trace) => ({
    ...trace, args: trace.private && trace.audience ? null : trace.args,
    events: trace.events.filter((event) => !event.audience), result: trace.result_audience ? undefined : trace.result,
    audience: undefined, result_audience: undefined, erased: undefined,
  }));
  // To the public, a key that becomes sealed is deleted.
  const deleted = new Set(leaf.writes.map(({ contract, key }) => `${contract} ${key}`));
  const writes = receipt.writes.filter(({ contract, key, audience }) => !audience || deleted.has(`${contract} ${key}`))
    .map((write) => (write.audience ? { contract: write.contract, key: write.key, value: null } : write));
  const last = lastExplicit(receipt);
  const isSealedResult = last?.result_audience &&
    JSON.stringify(last.result ?? null) === JSON.stringify(receipt.result);
  return { ...receipt, error, actions, writes, seed: leaf.seed, result: isSealedResult ? null : receipt.result };
}

/** @param {number} n */
const fourBytes = (n) => Uint8Array.of(n >>> 24, n >>> 16, n >>> 8, n);

/** @param {Api.RevealedPart} part */
async function hashOf({ kind, audience = [], action = 0, index = 0, contract = "", name = "", ...rest }) {
  if (!kind) return fromHex(rest.hash ?? "");
  const digest = rest.value ? await sha256(fromHex(rest.salt ?? ""), decode(rest.value)) : fromHex(rest.digest ?? "");
  const texts = [kind, audience.join() || "-", contract, name].map((text) => new TextEncoder().encode(text));
  return sha256("indenture/part/v1\n", digest, fourBytes(action), fourBytes(index),
    ...texts.flatMap((bytes) => [fourBytes(bytes.length), bytes]));
}

/**
 * All in a receipt that has an audience, but for its refusal. A proof has nothing of what is erased.
 * @param {Api.Receipt} receipt
 * @returns {[kind: string, audience: Api.Audience, action: number, contract: string, name: string, value: unknown][]}
 */
function sealedItems({ actions, writes }) {
  /** @type {ReturnType<typeof sealedItems>} */
  const items = writes.filter(({ erased, value }) => !erased || value !== null)
    .map(({ audience, contract, key, value }) => ["write", audience, 0, contract, key, value]);
  actions.forEach(({ receiver, events, ...trace }, i) => {
    /** @param {string} kind @param {Api.Audience} audience @param {string} name @param {unknown} value */
    const add = (kind, audience, name, value) =>
      (!trace.erased || value != null) && items.push([kind, audience, i, receiver, name, value]);
    add("args", trace.audience, "", trace.args);
    add("result", trace.result_audience, "", trace.result);
    for (const { audience, event, args } of events) add("event", audience, event, args);
  });
  return items.filter(([, audience]) => audience);
}

/**
 * Validators cosign a part's hash unseen, unless the leaf calls for their votes.
 * @param {Api.Receipt} receipt
 * @param {{kind?: string, action?: number, contract?: string, name?: string, value: unknown}} part
 */
function mayHold(receipt, { kind = "", action = 0, contract = "", name = "", value }) {
  const ran = receipt.actions.map(({ receiver }) => receiver), executed = receipt.status === "executed";
  if (["args", "event", "result"].includes(kind)) return ran[action] === contract && (executed || kind === "args");
  if (kind !== "write") return true;
  const owner = /^sys\.(?:index\/|schedule\/(?:action|due:[^:]*):)([^:]*)/.exec(`${contract}/${name}`)?.[1] ?? contract;
  if (!owner.startsWith("sys.") && !receipt.sealed_by?.includes(owner)) return false;
  if (contract === "sys.schedule" && receipt.auth === "schedule" && owner === receipt.sender) {
    return executed || value === null;
  }
  return executed && ran.some((one) => one === owner || (one.startsWith("sys.") && one !== "sys.erasure"));
}

/**
 * Reports whether the parts hash to what the leaf holds, and have all that the receipt shows as sealed.
 * @param {Api.Receipt} receipt @param {Api.Receipt} leaf @param {Api.RevealedPart[]} parts
 * @returns {Promise<boolean | null>} null if it shows nothing sealed
 */
export async function checkParts(receipt, leaf, parts) {
  const { error } = receipt;
  const items = sealedItems(receipt);
  if (items.length === 0 && !error?.audience) return null;
  const opened = parts.map((part) => ({ ...part, value: part.value ? parse(decodeText(part.value)) : null }));
  const revealed = new Set(opened.map(({ kind, audience, action = 0, contract = "", name = "", value }) =>
    JSON.stringify([kind, audience, action, contract, name, value])));
  const hasRefusal = !error?.audience || opened.some(({ kind, value }) =>
    kind === "error" && value?.code === error.code && (value.message === "" || value.message === error.message));
  const hashes = await new Blob(await Promise.all(parts.map(hashOf))).arrayBuffer();
  return hex(await sha256("indenture/sealed/v1\n", new Uint8Array(hashes))) === leaf.sealed && hasRefusal &&
    items.every((item) => revealed.has(JSON.stringify(item))) && opened.every((part) => mayHold(leaf, part));
}
