import { fromBase64, sha256, toHex, utf8 } from "./bytes.js";
import { InvalidProof } from "./errors.js";

export interface ExecutorKey {
  public_key: string;
  handover?: string;
  from_block?: number;
}

/** What a proof is verified with. The answer to GET /v1/ledger has each of these. */
export interface Trust {
  /** The ledger's id. */
  ledger: string;
  /** Of any that are given, more than two thirds must have cosigned. */
  validators?: { name: string; public_key: string }[];
  /** With these, a key that has been replaced counts only for the blocks of its time. */
  executorKeys?: ExecutorKey[];
}

const KEY_ID_BYTES = 4;
const TIME_BYTES = 8;

/** Checks the signatures of a checkpoint. named are the executor's keys as a stranger tells them. */
export async function openCheckpoint(
  note: string, named: ExecutorKey[], trust: Trust,
): Promise<{ size: bigint; root: Uint8Array; cosigners: string[] }> {
  const [body, signatureLines = ""] = note.replaceAll("\r\n", "\n").split("\n\n"), text = `${body}\n`;
  const [, origin, size, root, block] = /^(\S+)\n(\d+)\n(\S+)\nblock\/v1 (\d+) \w{64}\n$/.exec(text) ?? [];
  if (origin !== `indenture/${trust.ledger}`) throw new InvalidProof(`not a checkpoint of ledger ${trust.ledger}`);
  const signaturesBy = (name: string): Uint8Array[] => signatureLines.split("\n").map((line) => line.split(" "))
    .filter((words) => words[1] === name).map((words) => fromBase64(words[2]).slice(KEY_ID_BYTES));

  let isSigned = false;
  for (const key of await keysFor(Number(block), named, trust)) {
    for (const signature of signaturesBy(origin)) isSigned ||= await verify(key.public_key, signature, text);
  }
  if (!isSigned) throw new InvalidProof("the checkpoint is not signed by the executor");

  const validators = trust.validators ?? [], cosigners = new Set<string>();
  for (const { name, public_key: key } of validators) {
    for (const signature of signaturesBy(name)) {
      const message = `cosignature/v1\ntime ${new DataView(signature.buffer).getBigUint64(0)}\n${text}`;
      if (await verify(key, signature.slice(TIME_BYTES), message)) cosigners.add(name);
    }
  }
  if (validators.length > 0 && 3 * cosigners.size <= 2 * validators.length) {
    throw new InvalidProof(`only ${cosigners.size} of ${validators.length} validators have cosigned the checkpoint`);
  }
  return { size: BigInt(size), root: fromBase64(root), cosigners: [...cosigners] };
}

/** Returns the keys that may have signed a block. The first gives the ledger its id, and each signed for the next. */
async function keysFor(block: number, named: ExecutorKey[], trust: Trust): Promise<ExecutorKey[]> {
  const trusted = trust.executorKeys ?? [], keys = [...trusted, ...named.slice(trusted.length)];
  for (const [i, key] of keys.entries()) {
    const bytes = fromBase64(key.public_key);
    const follows = i === 0
      ? toHex((await sha256("indenture/ledger/v1\n", bytes)).slice(0, 16)) === trust.ledger
      : await verify(keys[i - 1].public_key, fromBase64(key.handover ?? ""),
        `indenture/executor-key/v1\n${trust.ledger}\n${i + 1}\n${toHex(bytes)}\n`);
    if (!follows) throw new InvalidProof(`key ${i + 1} of the executor is not one of ledger ${trust.ledger}`);
  }
  const firstBlock = (i: number): number | undefined => trusted[i]?.from_block;
  return keys.filter((_, i) => (firstBlock(i) ?? 0) <= block && block < (firstBlock(i + 1) ?? Infinity));
}

async function verify(publicKey: string, signature: Uint8Array, message: string): Promise<boolean> {
  const key = await crypto.subtle.importKey("raw", fromBase64(publicKey) as BufferSource, "Ed25519", false, ["verify"]);
  return crypto.subtle.verify("Ed25519", key, signature as BufferSource, utf8(message) as BufferSource);
}
