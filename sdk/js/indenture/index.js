// The JavaScript SDK for Indenture contracts. It needs Node 18 and only its standard library.
//
// A call can be run many times, and calls overlap, so a handler must depend on nothing but its
// Call: no global state, no clock, no other randomness. Test it with a Harness.

/** @typedef {import("./contract.js").Contract} Contract */
/** @typedef {import("./audience.js").Audience} Audience */
/** @typedef {import("./find.js").Query} Query */
/** @typedef {import("./harness_view.js").Receipt} Receipt */

export { checkABI } from "./abi.js";
export { PUBLIC } from "./audience.js";
export { Call } from "./call.js";
export { Decimal } from "./decimal.js";
export { ContractError, Fatal, Recoverable, Refusal } from "./errors.js";
export { Harness } from "./harness.js";
export { ExactNumber } from "./json.js";
export { migration } from "./migration.js";
export { main, serve } from "./serve.js";
