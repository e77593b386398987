// Lets the conformance suite drive a Harness: a command a line in, an answer a line out.
import { createInterface } from "node:readline";
import { contract } from "./contract.js";
import { Harness } from "./indenture/index.js";
import { parse, plain, stringify } from "./indenture/json.js";

const ledger = new Harness();

function outcome({ id, status, time, actions, result, error, events }) {
  const code = error && error.code;
  return { id, status, time, args: actions[0].args, result, code, events: events.map((event) => event.args) };
}

const commands = {
  put: (...args) => ledger.put(...args),
  add_member: (...args) => ledger.addMember(...args),
  advance: async (milliseconds) => void (await ledger.advance(milliseconds)),
  call: async (sender, name, action, args) => outcome(
    await (action === "init" ? ledger.deploy(sender, name, contract, args) : ledger.call(sender, name, action, args))),
  upgrade: async (abi) => (await ledger.upgrade("probe", { ...contract, abi }, "convert")).map(outcome),
  keys: (reader, name, prefix) => ledger.seenBy(reader).keys(name, prefix),
  receipt: async (reader, id) => outcome(await ledger.seenBy(reader).receipt(id)),
};

createInterface({ input: process.stdin }).on("line", async (line) => {
  const [command, ...args] = parse(line);
  console.log(stringify(plain(await commands[command](...args))));
});
