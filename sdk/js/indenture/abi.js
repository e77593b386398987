import { readFileSync } from "node:fs";
import { compareArgs } from "./abi_args.js";
import { Schema } from "./schema.js";

/** @typedef {import("./contract.js").Contract} Contract */

/**
 * Reads an ABI however an editor has saved it.
 * @param {string | URL} path @returns {any}
 */
export function readABI(path) {
  const saved = readFileSync(path), encoding = { 0xff: "utf-16le", 0xfe: "utf-16be" }[saved[0]] ?? "utf-8";
  return JSON.parse(new TextDecoder(encoding).decode(saved));
}

/**
 * Throws where the ABI and the contract disagree. Call it from a test. It finds an action or notification without a
 * handler, a handler that the ledger would never call, and args whose names or need differ from those that the handler
 * destructures.
 * @param {Contract} contract @param {string} [path]
 */
export function checkABI(contract, path = "abi.json") {
  /** @type {{actions?: Record<string, {args?: unknown}>, notifications?: Array<{contract: string, action: string}>}} */
  const abi = readABI(path);
  const notifications = (abi.notifications ?? []).map((shown) => `${shown.contract}/${shown.action}`);
  const found = [
    ...mismatches(path, "action", Object.keys(abi.actions ?? {}), names(contract.actions)),
    ...mismatches(path, "notification", notifications, names(contract.notifications)),
  ];
  for (const [name, handler] of Object.entries(contract.actions ?? {})) {
    const faults = abi.actions?.[name] ? compareArgs(handler, new Schema(abi.actions[name].args)) : [];
    found.push(...faults.map((fault) => `${path}, action ${name}: ${fault}`));
  }
  if (found.length > 0) throw new Error(found.join("\n"));
}

/** @param {string} path @param {string} kind @param {string[]} listed @param {string[]} handled */
function mismatches(path, kind, listed, handled) {
  const unhandled = listed.filter((name) => !handled.includes(name));
  const unlisted = handled.filter((name) => !listed.includes(name));
  return [
    ...unhandled.map((name) => `${path} lists the ${kind} ${name}, which has no handler`),
    ...unlisted.map((name) => `${path} does not list the ${kind} ${name}, so its handler would never run`),
  ];
}

/** @param {Contract["actions"]} handlers */
function names(handlers = {}) {
  return Object.getOwnPropertyNames(handlers).filter((name) => typeof handlers[name] === "function");
}

/**
 * Answers `indenture deploy`, which compares the list with the ABI.
 * @param {Contract} contract
 */
export function printHandlers({ actions, notifications }) {
  console.log("indenture handlers:", JSON.stringify({ actions: names(actions), notifications: names(notifications) }));
}
