// Slips that only JavaScript allows. Each must abort its call, and not lose or misread in silence.
import assert from "node:assert/strict";
import test from "node:test";
import { Decimal, Harness, Refusal } from "./indenture/index.js";

class Private {
  #amount = 5;
  get amount() {
    return this.#amount;
  }
}

async function credit(call, key) {
  call.put("credit", (await call.get(key)) + 1);
}

async function run(handler) {
  const ledger = new Harness();
  await ledger.deploy("admin", "c", { actions: { handler } });
  ledger.put("c", "k", 1);
  return { ledger, receipt: await ledger.call("alice", "c", "handler") };
}

for (const [name, handler] of Object.entries({
  "a value that turns into null": (call) => call.put("k", { toJSON() {} }),
  "a value with only private fields": (call) => call.put("k", new Private()),
  "a refusal that is returned": (call) => (call.put("k", 2), new Refusal("no")),
  "names in an array": (call) => call.notify(["a", "b"]),
  "a prefix in place of a range": (call) => call.scan("lot:").next(),
  "a misspelt range": (call) => call.page({ prefx: "lot:" }),
  "a helper that is not awaited": (call) => void credit(call, "k"),
  "the same, with its key at hand": (call) => void (call.put("k", 2), credit(call, "k")),
  async "a role that is not awaited"(call) {
    if (!call.hasRole(call.sender, "admin")) throw new Refusal("not_admin");
    for (let i = 0; i < 3; i++) call.put("k", (await call.get("k")) + 1);
  },
})) {
  test(name, async () => {
    const { ledger, receipt } = await run(handler);
    assert.deepEqual([receipt.status, ledger.get("c", "k")], ["aborted", 1]);
  });
}

test("reads may be awaited together, or returned", async () => {
  const together = await run((call) => Promise.all([call.exists("c"), call.hasRole("c", "admin"), call.get("k")]));
  assert.deepEqual(together.receipt.result, [true, false, 1]);
  assert.equal((await run((call) => call.exists("c"))).receipt.result, true);
});

test("a rounded number is no decimal", () => assert.throws(() => Decimal.from(0.1 + 0.2), Refusal));
