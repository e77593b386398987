import assert from "node:assert/strict";
import test from "node:test";
import { contract } from "./contract.js";
import { checkABI, Harness } from "./indenture/index.js";

test("amounts are exact and refusals change nothing", async () => {
  const ledger = new Harness();
  await ledger.deploy("bank", "coin", contract);
  ledger.addAccount("ann");
  ledger.addAccount("bob");
  await ledger.call("bank", "coin", "create", { symbol: "EUR", decimals: 2 });
  for (const [sender, action, to, amount, code] of [
    ["bank", "issue", "ann", "1" + "0".repeat(37)],
    ["ann", "transfer", "bob", "0.10"],
    ["bob", "transfer", "bob", "0.1"],
    ["ann", "issue", "ann", "1", "not_creator"],
    ["bank", "issue", "ann", "9" + "0".repeat(37), "supply_too_large"],
    ["bob", "transfer", "ann", "0.11", "insufficient_funds"],
    ["ann", "transfer", "bob", "0.001", "invalid_amount"],
    ["ann", "transfer", "nobody", "1", "unknown_account"],
    ["ann", "transfer", "coin", "1", "not_payable"],
    ["bank", "issue", "sys", "1", "not_payable"],
  ]) {
    const { error } = await ledger.call(sender, "coin", action, { to, amount, symbol: "EUR" });
    assert.equal(error && error.code, code || null);
  }
  assert.equal(ledger.get("coin", "balance:EUR:ann"), "9".repeat(37) + ".9");
  assert.equal(ledger.get("coin", "balance:EUR:bob"), "0.1");
});

test("the handlers match the ABI", () => checkABI(contract));
