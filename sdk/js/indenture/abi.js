import { readFileSync } from "node:fs";

/** @typedef {import("./contract.js").Contract} Contract */

/**
 * Throws for each action or notification without a handler, and each handler that the ledger would never call.
 * @param {Contract} contract @param {string} [path]
 */
export function checkABI(contract, path = "abi.json") {
  const saved = readFileSync(path), encoding = { 0xff: "utf-16le", 0xfe: "utf-16be" }[saved[0]] ?? "utf-8";
  /** @type {{actions?: object, notifications?: Array<{contract: string, action: string}>}} */
  const abi = JSON.parse(new TextDecoder(encoding).decode(saved));
  const notifications = (abi.notifications ?? []).map((shown) => `${shown.contract}/${shown.action}`);
  const found = [
    ...mismatches(path, "action", Object.keys(abi.actions ?? {}), names(contract.actions)),
    ...mismatches(path, "notification", notifications, names(contract.notifications)),
  ];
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
