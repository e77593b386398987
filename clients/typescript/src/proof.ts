// Checks proofs with no connection. The manual's page on formats describes what is hashed and signed.

import { fromBase64, fromHex, sha256, toHex, utf8 } from "./bytes.js";
import { ExecutorKey, openCheckpoint, Trust } from "./checkpoint.js";
import { InvalidProof } from "./errors.js";
import { parseJSON } from "./json.js";
import { checkOptions } from "./options.js";
import type { Outcome } from "./types.js";

export type { Trust };

interface PartHeader {
  kind?: string;
  audience?: string[];
  action?: number;
  index?: number;
  contract?: string;
  name?: string;
}

interface Part extends PartHeader {
  salt?: string;
  value?: string;
  digest?: string;
  hash?: string;
}

export interface Proof {
  leaf: string;
  index: number;
  path: string[];
  checkpoint: string;
  executor_keys?: ExecutorKey[];
  parts?: Part[];
}

export interface RevealedPart extends PartHeader {
  value: unknown;
}

export interface Proved {
  /** The public part of the receipt. */
  receipt: Outcome;
  parts: RevealedPart[];
  cosigners: string[];
}

/** Gives what a proof proves, or throws InvalidProof. */
export async function verifyProof(proof: Proof, trust: Trust): Promise<Proved> {
  checkOptions(trust, "ledger", "validators", "executorKeys");
  try {
    const checkpoint = await openCheckpoint(proof.checkpoint, proof.executor_keys ?? [], trust);
    const leaf = fromBase64(proof.leaf);
    if (toHex(await rootOf(leaf, proof, checkpoint.size)) !== toHex(checkpoint.root)) {
      throw new InvalidProof(`the receipt is not at position ${proof.index} of the log that was signed`);
    }
    const receipt = parseBytes(leaf) as Outcome & { sealed?: string }, parts = proof.parts ?? [];
    const hashes = await Promise.all(parts.map(hashOf));
    if (parts.length > 0 && toHex(await sha256("indenture/sealed/v1\n", ...hashes)) !== receipt.sealed) {
      throw new InvalidProof("the parts are not those of the receipt");
    }
    const revealed = parts.filter((part) => part.kind && part.value).map(reveal);
    if (!revealed.every((part) => mayHold(receipt as unknown as Leaf, part))) {
      throw new InvalidProof("no action of the receipt can have made a part that is revealed");
    }
    return { receipt, parts: revealed, cosigners: checkpoint.cosigners };
  } catch (cause) {
    throw cause instanceof InvalidProof ? cause : new InvalidProof(`the proof is malformed: ${cause}`, { cause });
  }
}

function parseBytes(bytes: Uint8Array): unknown {
  return parseJSON(new TextDecoder().decode(bytes));
}

function reveal({ kind, audience, action = 0, index = 0, contract, name, value = "" }: Part): RevealedPart {
  return { kind, audience, action, index, contract, name, value: parseBytes(fromBase64(value)) };
}

interface Leaf {
  sender: string;
  auth: string;
  status: string;
  sealed_by?: string[];
  actions: { receiver: string }[];
}

/** Validators cosign a part's hash unseen, unless the receipt calls for their votes. */
function mayHold(receipt: Leaf, { kind = "", action = 0, contract = "", name = "", value }: RevealedPart): boolean {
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

/** Follows an audit path, as RFC 9162 says in section 2.1.3.2. */
async function rootOf(leaf: Uint8Array, { index, path }: Proof, size: bigint): Promise<Uint8Array> {
  let place = BigInt(index), last = size - 1n, hash = await sha256(Uint8Array.of(0), leaf);
  if (place < 0n || place > last) throw new InvalidProof("the position is outside the log");
  for (const sibling of path.map(fromBase64)) {
    if (last === 0n || sibling.length !== hash.length) throw new InvalidProof("the path does not fit the log");
    const isRight = place % 2n === 1n || place === last;
    hash = await sha256(Uint8Array.of(1), ...(isRight ? [sibling, hash] : [hash, sibling]));
    while (isRight && place % 2n === 0n && place > 0n) [place, last] = [place / 2n, last / 2n];
    [place, last] = [place / 2n, last / 2n];
  }
  if (last !== 0n) throw new InvalidProof("the path does not fit the log");
  return hash;
}

async function hashOf(part: Part): Promise<Uint8Array> {
  if (!part.kind) return sized(part.hash, 32);
  const digest = part.value ? await sha256(sized(part.salt, 16), fromBase64(part.value)) : sized(part.digest, 32);
  const audience = part.audience && (part.audience.join() || "-");
  const fields = [part.kind, audience, part.contract, part.name].map((field) => utf8(field ?? ""));
  return sha256("indenture/part/v1\n", digest, word(part.action ?? 0), word(part.index ?? 0),
    ...fields.flatMap((field) => [word(field.length), field]));
}

/** With any other length, bytes could move between a salt and its value, or from one hash to the next. */
function sized(hex: string | undefined, length: number): Uint8Array {
  const bytes = fromHex(hex ?? "");
  if (bytes.length !== length) throw new InvalidProof("a part's hash or salt has the wrong length");
  return bytes;
}

function word(number: number): Uint8Array {
  if (number >>> 0 !== number) throw new InvalidProof("a part's place is out of range");
  const bytes = new Uint8Array(4);
  new DataView(bytes.buffer).setUint32(0, number);
  return bytes;
}
