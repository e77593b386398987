import assert from "node:assert/strict";
import test from "node:test";
import { contract } from "./contract.js";
import { checkABI, Harness } from "./indenture/index.js";

async function withCrate() {
  const ledger = new Harness();
  await ledger.deploy("admin", "custody", contract);
  for (const name of ["mill", "carrier", "shop"]) ledger.addAccount(name);
  const send = async (sender, action, args) => {
    const about = action === "held" ? {} : { id: "crate" };
    const { error, result } = await ledger.call(sender, "custody", action, { ...about, ...args });
    return error ? error.code : result;
  };
  await send("mill", "register", { description: "Flour", condition: "sealed" });
  return send;
}

test("the chain shows who had an item, in order", async () => {
  const send = await withCrate(), holders = ["mill"];
  for (let i = 0; i < 120; i++) {
    const to = ["carrier", "shop"][i % 2];
    await send(holders.at(-1), "offer", { to });
    await send(to, "accept", { condition: "dented" });
    holders.push(to);
  }
  const first = await send("shop", "chain"), second = await send("shop", "chain", { after: first.next });
  assert.deepEqual([...first.items, ...second.items].map((link) => link.custodian), holders);
  assert.equal(second.next, null);
  assert.deepEqual((await send("shop", "held", { custodian: "shop" })).items, ["crate"]);
  assert.deepEqual((await send("shop", "held", { custodian: "mill" })).items, []);
});

test("a hand-over takes both sides", async () => {
  const send = await withCrate();
  assert.equal(await send("shop", "register", { description: "Mine", condition: "new" }), "item_exists");
  assert.equal(await send("shop", "offer", { to: "shop" }), "not_custodian");
  assert.equal(await send("mill", "offer", { to: "nobody" }), "unknown_account");
  assert.equal(await send("mill", "offer", { to: "carrier" }), null);
  assert.equal(await send("shop", "accept", { condition: "sealed" }), "not_offered");
  assert.equal(await send("mill", "offer"), null);
  assert.equal(await send("carrier", "accept", { condition: "sealed" }), "not_offered");
});

test("the handlers match the ABI", () => checkABI(contract));
