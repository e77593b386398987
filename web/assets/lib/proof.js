// Checks a receipt's inclusion proof and votes with the browser's own cryptography.
import { parse } from "./json.js";

const hashBytes = 32;
const keyIdBytes = 4;
const timestampBytes = 8;

/** Browsers offer their cryptography only over HTTPS and on loopback. */
export const canVerify = window.isSecureContext;

/** @param {string} base64 */
const decode = (base64) => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));

/** @param {Uint8Array} bytes */
const hex = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");

/** @param {...(Uint8Array | string)} parts */
async function sha256(...parts) {
  return new Uint8Array(await crypto.subtle.digest("SHA-256", await new Blob(parts).arrayBuffer()));
}

/** @param {string | undefined} publicKey in base64 @param {Uint8Array} signature @param {string} text */
async function signed(publicKey, signature, text) {
  if (!publicKey) return false;
  const key = await crypto.subtle.importKey("raw", decode(publicKey), "Ed25519", false, ["verify"]);
  return crypto.subtle.verify("Ed25519", key, signature, new TextEncoder().encode(text));
}

/** @param {Api.Ledger} ledger @param {string} name */
const keyOf = (ledger, name) => ledger.validators.find((validator) => validator.name === name)?.public_key;

/** @param {Api.Proof} proof */
const leafText = (proof) => new TextDecoder().decode(decode(proof.leaf));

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

/** @param {Api.Proof} proof @param {Api.Receipt} receipt as it is shown @param {Api.Ledger} ledger */
export async function checkProof(proof, receipt, ledger) {
  const [body, signatures] = proof.checkpoint.split("\n\n");
  const [origin, size, root] = body.split("\n");
  const cosigners = [];
  let byExecutor = false;
  for (const [, name, encoded] of signatures.trim().split("\n").map((line) => line.split(" "))) {
    const signature = decode(encoded).subarray(keyIdBytes);
    if (name === origin) {
      byExecutor = origin === `indenture/${ledger.id}` && await signed(ledger.executor_key, signature, `${body}\n`);
      continue;
    }
    const time = new DataView(signature.buffer, signature.byteOffset).getBigUint64(0);
    const statement = `cosignature/v1\ntime ${time}\n${body}\n`;
    if (await signed(keyOf(ledger, name), signature.subarray(timestampBytes), statement)) cosigners.push(name);
  }
  const shown = new Map(Object.entries(receipt));
  return {
    size: Number(size),
    sameReceipt: Object.entries(parse(leafText(proof)))
      .every(([name, value]) => JSON.stringify(value) === JSON.stringify(shown.get(name))),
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
