import process from "node:process";
import { printHandlers } from "./abi.js";
import { Client, isHangUp } from "./client.js";
import { Outbox } from "./outbox.js";
import { executeLine } from "./run.js";

/** @typedef {import("./contract.js").Contract} Contract */

/**
 * Serves the contract as its environment says, and ends the process when the executor hangs up.
 * @param {Contract} contract
 */
export function main(contract) {
  if (process.env.INDENTURE_LIST_HANDLERS) {
    printHandlers(contract);
    return process.exit(0);
  }
  const { INDENTURE_ADDRESS: address, INDENTURE_TOKEN: token, INDENTURE_CONTRACT: name } = process.env;
  if (!address || !token || !name) {
    console.error("a contract needs INDENTURE_ADDRESS, INDENTURE_TOKEN and INDENTURE_CONTRACT, " +
      "which the executor sets: run it with `indenture deploy`");
    return process.exit(1);
  }
  process.on("SIGTERM", () => process.exit(0)); // a container's first process has no default
  // One call's forgotten await must not cost the other calls their process.
  process.on("unhandledRejection", (error) => console.error("a promise that nothing awaits was rejected:", error));
  serve(contract, { address, token, name }).then(() => process.exit(0), (error) => {
    console.error(`the executor at ${address}: ${error}`);
    process.exit(1);
  });
}

/**
 * Runs the contract's calls. It settles when the executor ends the stream, and does not wait for handlers.
 * @param {Contract} contract @param {{address: string, token: string, name: string}} config
 */
export async function serve(contract, { address, token, name }) {
  const client = new Client(address, token);
  // After a failure the executor tries the unfinished calls again, without a time-out.
  await new Promise((resolve, fail) => {
    const send = (/** @type {string} */ body) => client.send(body).catch((error) => void fail(error));
    const server = { name, contract, send, outbox: new Outbox(send), awaited: 0 };
    receive(client, (line) => executeLine(server, line).catch(fail)).then(resolve, fail);
  }).finally(() => client.close());
}

/** @param {Client} client @param {(line: string) => unknown} handle */
async function receive(client, handle) {
  const stream = await client.request("GET", "/v1/connect?features=prefetch,runs");
  let partial = "";
  try {
    for await (const chunk of stream) {
      const lines = chunk.split("\n");
      lines[0] = partial + lines[0];
      partial = lines.pop() ?? "";
      lines.filter((line) => line.trim()).forEach(handle);
    }
  } catch (error) {
    if (!isHangUp(error)) throw error;
  }
}
