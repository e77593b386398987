import type { Receipt } from "./types.js";

/** The ledger refused a request, or did not answer, which has the status 503. The code is stable. */
export class LedgerError extends Error {
  override name = "LedgerError";
  /** How many seconds the answer asked its reader to wait. */
  retryAfter = 0;

  constructor(readonly status: number, readonly code: string, readonly detail: string, options?: ErrorOptions) {
    super(`${code}: ${detail}`, options);
  }

  /** Whether the same request is worth repeating. */
  get temporary(): boolean {
    return this.status === 429 || this.status >= 500;
  }
}

abstract class WithoutEffects extends LedgerError {
  constructor(status: number, code: string, detail: string, readonly receipt: Receipt) {
    super(status, code, detail);
  }
}

/** A contract refused the transaction. It is in a block, without effects. */
export class Refused extends WithoutEffects {
  override name = "Refused";
}

/** The transaction was given up, for a cause that need not repeat. It is in a block, without effects. */
export class Aborted extends WithoutEffects {
  override name = "Aborted";
}

/** The transaction may or may not take effect. Send the same actions under this key to find out. */
export class OutcomeUnknown extends Error {
  override name = "OutcomeUnknown";

  /** @param id is set if the ledger was seen to accept the transaction. */
  constructor(readonly idempotencyKey: string, readonly id: string | undefined, cause: unknown) {
    super(`the outcome is unknown; send it again under the idempotency key "${idempotencyKey}"`, { cause });
  }
}

export class InvalidProof extends Error {
  override name = "InvalidProof";
}

/** Turns a problem document into an error. An answer from a proxy keeps only its status. */
export function errorOf(status: number, document: unknown): LedgerError {
  const { code, detail = "", receipt } = (document ?? {}) as { code?: string; detail?: string; receipt?: Receipt };
  if (!code) return new LedgerError(status, "unexpected_response", `the answer had the status ${status}`);
  if (!receipt) return new LedgerError(status, code, detail);
  return new (receipt.status === "aborted" ? Aborted : Refused)(status, code, detail, receipt);
}
