/** Ends a call without effects. */
export class ContractError extends Error {
  /** @type {"refusal" | "recoverable" | "fatal"} */
  kind = "fatal";

  /** @param {string} code @param {string} [message] */
  constructor(code, message = "") {
    super(message);
    this.name = new.target.name;
    this.code = String(code);
  }
}

/** A business answer: the transaction is failed, and the caller sees the code. */
export class Refusal extends ContractError {
  kind = /** @type {const} */ ("refusal");
}

/** Asks for another attempt. The transaction is aborted when its attempts are used up. */
export class Recoverable extends ContractError {
  kind = /** @type {const} */ ("recoverable");
}

/** Aborts the transaction at once. It counts against the contract's circuit breaker. */
export class Fatal extends ContractError {}

/** The executor has decided the call's fate, and wants no ending. */
export class Dropped extends ContractError {}
