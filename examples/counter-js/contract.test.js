import assert from "node:assert/strict";
import test from "node:test";
import { contract } from "./contract.js";
import { checkABI, Harness } from "./indenture/index.js";

test("counts add up and stay above zero", async () => {
  const ledger = new Harness();
  await ledger.deploy("admin", "counter", contract);

  await ledger.call("alice", "counter", "add", { amount: 2 });
  const receipt = await ledger.call("alice", "counter", "add", { amount: 3 });
  assert.equal(receipt.result, 5);
  assert.deepEqual(receipt.events, [{ contract: "counter", event: "counted", args: { account: "alice", count: 5 } }]);
  assert.equal((await ledger.call("alice", "counter", "add", { amount: -6 })).error.code, "below_zero");
  assert.equal((await ledger.call("bob", "counter", "get", { account: "alice" })).result, 5);
});

test("the handlers match the ABI", () => checkABI(contract));
