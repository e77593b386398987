import { ContractError, Fatal } from "./errors.js";

export const CONSTRUCTOR = "init";

/**
 * @typedef {import("./call.js").Call} Call
 * @typedef {(call: Call, args: any) => unknown} Handler What it returns or resolves to is the result. It says no by
 *   throwing a Refusal.
 * @typedef {object} Contract
 * @property {Record<string, Handler>} [actions] By name. The constructor is "init". The ABI must list each.
 * @property {Record<string, Handler>} [notifications] By "contract/action". The ABI must list each.
 * @property {string | URL} [abi] The path of abi.json. Only a Harness reads it: to check args, events and collections,
 *   and to learn what is private.
 */

/** @param {Record<string, Handler> | undefined} handlers @param {string} name */
export function findHandler(handlers, name) {
  return handlers && Object.hasOwn(handlers, name) ? handlers[name] : undefined;
}

/**
 * Runs the call's handler, and returns its effects or its error.
 * @param {Contract} contract @param {Call} call @returns {Promise<import("./call.js").Effects | ContractError>}
 */
export async function execute(contract, call) {
  const handler = call.code === call.receiver
    ? findHandler(contract.actions, call.action)
    : findHandler(contract.notifications, `${call.code}/${call.action}`);
  if (!handler && call.action !== CONSTRUCTOR) {
    return new Fatal("unknown_action", `${call.receiver} has no handler for ${call.code}/${call.action}`);
  }
  try {
    const result = await handler?.(call, call.args);
    await call._checkAwaited();
    const effects = call._success(result);
    return call._halted ?? effects;
  } catch (error) {
    if (call._halted) return call._halted;
    if (error instanceof ContractError) return error;
    console.error(`${call.action} failed in transaction ${call.id}:`, error);
    // The error's text may hold a secret, and everybody can read a block.
    return new Fatal("unexpected_error", `${call.action} failed; the cause is in the contract's log`);
  }
}
