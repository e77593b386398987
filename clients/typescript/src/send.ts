import { randomID } from "./bytes.js";
import { Connection, isTemporary, pause, POLL_WAIT } from "./connection.js";
import { Aborted, LedgerError, OutcomeUnknown, Refused } from "./errors.js";
import { stringifyJSON } from "./json.js";
import { checkOptions } from "./options.js";
import { signClaims } from "./signing.js";
import type { Action, Receipt } from "./types.js";

export interface SendOptions {
  /** Lets another process, or a later one, repeat the transaction safely. The default is random. */
  idempotencyKey?: string;
  /** Also waits until enough validators have cosigned the block. */
  irreversible?: boolean;
  /** Ends the waiting. The transaction may still take effect. */
  signal?: AbortSignal;
}

const LIFETIME_SECONDS = 600;

interface Pending {
  status: "pending";
  id: string;
  reason: string;
}

export function withArgs(actions: Action[]): Action[] {
  return actions.map((action) => ({ ...action, args: action.args === undefined ? {} : action.args }));
}

export async function send(connection: Connection, actions: Action[], options: SendOptions): Promise<Receipt> {
  checkOptions(options, "idempotencyKey", "irreversible", "signal");
  const { signer, ledger, account } = connection.config, key = options.idempotencyKey || randomID();
  // A blank header is no header, and each repeat would then take effect.
  if (typeof key !== "string" || !key.trim() || /\p{Cc}/u.test(key)) {
    throw new TypeError("an idempotency key is a string that is not blank and has no control character");
  }
  const claims = { ledger, sender: account, nonce: randomID(), actions: withArgs(actions) };
  const body = signer ? await signClaims(signer, claims, LIFETIME_SECONDS) : stringifyJSON({ actions: claims.actions });
  const path = `/v1/transactions?wait=${POLL_WAIT}${options.irreversible ? "&until=irreversible" : ""}`;
  // A header holds bytes, and the other clients send a key's UTF-8.
  const headers = { "Idempotency-Key": String.fromCharCode(...new TextEncoder().encode(key)) };

  return connection.withTimeout(options.signal, async (signal) => {
    let id: string | undefined, mayHaveArrived = false, cause: unknown;
    for (let failures = 1; ; failures++) {
      try {
        const answer = await connection.request("POST", path, { body, headers, signal }) as Receipt | Pending;
        if (answer?.status === "executed") return answer;
        if (answer?.status !== "pending") throw new LedgerError(502, "unexpected_response", "the answer is no receipt");
        // A repeat under the key is answered with the first one's outcome.
        [id, mayHaveArrived, failures] = [answer.id, true, 1];
        cause = new Error(`the transaction is pending: ${answer.reason}`);
      } catch (error) {
        cause = error;
        if (isOutcome(error)) throw error;
        // Whoever turned a repeat away may know nothing of the first.
        if (!isTemporary(error)) throw mayHaveArrived ? new OutcomeUnknown(key, id, cause) : error;
        mayHaveArrived ||= error.status !== 429;
      }
      if (!(await pause(failures, cause, signal))) throw mayHaveArrived ? new OutcomeUnknown(key, id, cause) : cause;
    }
  });
}

/** Whether a refusal settles every attempt under an idempotency key. */
function isOutcome(error: unknown): boolean {
  return error instanceof Refused || error instanceof Aborted ||
    (error instanceof LedgerError && error.code === "idempotency_key_reused");
}
