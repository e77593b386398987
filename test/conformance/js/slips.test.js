// Slips that only JavaScript allows. Each must abort its call, and not lose or misread in silence.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import test from "node:test";
import { checkABI, Decimal, Harness, Refusal } from "./indenture/index.js";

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
  "a misspelt query": (call) => call.findPage({ collection: "c", index: ["a"], eqaul: [1] }),
  "a missing value to find": (call) => call.findPage({ collection: "c", index: ["a"], equal: [undefined] }),
  "an audience that is missing": (call) => call.putFor(null, "k", 2),
  "a name in place of an audience": (call) => call.putFor("public", "k", 2),
  "an audience with a missing name": (call) => call.emitFor([undefined], "e"),
  "a reader's right that is not awaited": (call) => void (call.sees("alice", ["alice"]) && call.put("k", 2)),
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

test("checkABI compares the args that a handler destructures", () => {
  const args = { required: ["id"], properties: { id: {}, "due-at": {} } };
  writeFileSync("compared.json", JSON.stringify({ actions: { add: { args } } }));
  const check = (add) => () => checkABI({ actions: { add } }, "compared.json");
  check((_, /* a, { b } */ { id: { part = "(,", other }, "due-at": due = [1, 2] }) => [part, other, due])();
  check((_, { id, ...rest }) => [id, rest])();
  check((_, whole) => whole)();
  check((call) => call.put("k", { other: 1 }))();
  assert.throws(check((_, { id }) => id), /args\/due-at: the ABI lists it, and the handler does not take it/);
  assert.throws(check((_, { Id, ...rest }) => [Id, rest]), /args\/Id: the handler takes it, and the ABI does not/);
  assert.throws(check((_, { id = 1, ...rest }) => [id, rest]), /args\/id: the ABI requires it/);
});

test("a harness refuses what a missing mark would show", async () => {
  writeFileSync("private.json", JSON.stringify({ private: true }));
  const { error } = await new Harness().deploy("admin", "c", { abi: "private.json" }, { secret: 1 });
  assert.equal(error.code, "would_disclose");
  for (const handler of [(call) => call.putFor(["alice"], "k", 2), (call) => call.erase("k")]) {
    assert.equal((await run(handler)).receipt.error.code, "not_confidential");
  }
});
