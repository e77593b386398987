// Lets the conformance suite drive a Harness: a command a line in, an answer a line out.
import { createInterface } from "node:readline";
import { contract } from "./contract.js";
import { Harness } from "./indenture/index.js";
import { parse, plain, stringify } from "./indenture/json.js";

const ledger = new Harness();

async function obey([command, ...rest]) {
  if (command === "put") return ledger.put(...rest);
  if (command === "advance") return void (await ledger.advance(...rest));
  const [sender, name, action, args] = rest;
  const { id, status, time, result, error, events } =
    await (action === "init" ? ledger.deploy(sender, name, contract, args) : ledger.call(...rest));
  return { id, status, time, result, code: error && error.code, events: events.map((event) => event.args) };
}

createInterface({ input: process.stdin })
  .on("line", async (line) => console.log(stringify(plain(await obey(parse(line))))));
