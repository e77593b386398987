// Checks a receipt's inclusion proof and votes with the browser's own cryptography.
import { decode, decodeText, hex, sha256 } from "./bytes.js";
import { parse } from "./json.js";
import { checkParts, hashedPart } from "./sealed.js";

const hashBytes = 32;
const keyIdBytes = 4;
const timestampBytes = 8;

/** Browsers offer their cryptography only over HTTPS and on loopback. */
export const canVerify = window.isSecureContext;

/** @param {string | undefined} publicKey in base64 @param {Uint8Array} signature @param {string} text */
async function signed(publicKey, signature, text) {
  if (!publicKey) return false;
  const key = await crypto.subtle.importKey("raw", decode(publicKey), "Ed25519", false, ["verify"]);
  return crypto.subtle.verify("Ed25519", key, signature, new TextEncoder().encode(text));
}

/** @param {Api.Ledger} ledger @param {string} name */
const keyOf = (ledger, name) => ledger.validators.find((validator) => validator.name === name)?.public_key;

/** @param {Api.Proof} proof */
const leafText = (proof) => decodeText(proof.leaf);

/**
 * The root that the path leads to (RFC 9162, 2.1.3.2), or "".
 * @param {Api.Proof} proof @param {number} size
 */
async function rootOf(proof, size) {
  let [index, last] = [BigInt(proof.index), BigInt(size - 1)];
  let hash = await sha256("\x00", decode(proof.leaf));
  for (const sibling of proof.path.map(decode)) {
    if (last === 0n) return "";
    const onRight = index % 2n === 1n || index === last;
    hash = await (onRight ? sha256("\x01", sibling, hash) : sha256("\x01", hash, sibling));
    while (onRight && index % 2n === 0n) [index, last] = [index / 2n, last / 2n];
    [index, last] = [index / 2n, last / 2n];
  }
  return last === 0n && proof.index < size ? hex(hash) : "";
}

/**
 * The executor's key at a checkpoint's block.
 * @param {Api.Ledger} ledger @param {string} body
 */
function executorKey(ledger, body) {
  const block = Number(body.match(/^block\/v1 (\d+)/m)?.[1]);
  return ledger.executor_keys.filter(({ from_block = 0 }) => from_block <= block).at(-1)?.public_key;
}

/** @param {Api.Proof} proof @param {Api.Receipt} receipt as it is shown @param {Api.Ledger} ledger */
export async function checkProof(proof, receipt, ledger) {
  const [body, signatures] = proof.checkpoint.split("\n\n");
  const [origin, size, root] = body.split("\n");
  const cosigners = [];
  let byExecutor = false;
  for (const [, name, encoded] of signatures.trim().split("\n").map((line) => line.split(" "))) {
    const signature = decode(encoded).subarray(keyIdBytes);
    if (name === origin) {
      byExecutor = origin === `indenture/${ledger.id}` &&
        await signed(executorKey(ledger, body), signature, `${body}\n`);
      continue;
    }
    const time = new DataView(signature.buffer, signature.byteOffset).getBigUint64(0);
    const statement = `cosignature/v1\ntime ${time}\n${body}\n`;
    if (await signed(keyOf(ledger, name), signature.subarray(timestampBytes), statement)) cosigners.push(name);
  }
  const leaf = parse(leafText(proof));
  const shown = new Map(Object.entries(hashedPart(receipt, leaf)));
  return {
    size: Number(size),
    sameReceipt: Object.entries(leaf)
      .every(([name, value]) => JSON.stringify(value) === JSON.stringify(shown.get(name))),
    sealed: !!leaf.sealed,
    sameParts: await checkParts(receipt, leaf, proof.parts ?? []),
    included: await rootOf(proof, Number(size)) === hex(decode(root)),
    byExecutor,
    cosigners,
  };
}

/**
 * Picks, from a block's votes, the signatures that cover one receipt.
 * @param {Api.Vote[]} votes @param {Api.Proof} proof @param {Api.Ledger} ledger
 */
export async function checkVotes(votes, proof, ledger) {
  // Validators agree on everything but the time that the call took.
  const digest = hex(await sha256("indenture/result/v1\n", leafText(proof).replace(/"cpu_us":\d+}$/, '"cpu_us":0}')));
  const found = [];
  for (const vote of votes) {
    const results = decode(vote.results);
    const digests = Array.from({ length: results.length / hashBytes },
      (_, i) => hex(results.subarray(i * hashBytes, (i + 1) * hashBytes)));
    if (!digests.includes(digest)) continue;
    const statement = `indenture/vote/v${vote.v}\n${ledger.id}\n${vote.block_num}\n${hex(await sha256(results))}\n`;
    for (const [name, signature] of Object.entries(vote.signatures)) {
      found.push({
        name, block: vote.block_num, good: await signed(keyOf(ledger, name), decode(signature), statement),
      });
    }
  }
  return found;
}
