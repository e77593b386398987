import { Buffer } from "node:buffer";
import { Call } from "./call.js";
import { execute } from "./contract.js";
import { ContractError, Dropped, Refusal } from "./errors.js";
import { parse, stringify } from "./json.js";
import { Slot } from "./outbox.js";

const MAX_MESSAGE_CHARACTERS = 4096;
// Far above what a transaction may do. The executor would refuse a much larger request whole, with the endings of
// other calls in it.
const MAX_ENDING_BYTES = 8 << 20;
// How many endings a new process sees delivered before it begins the next call of their run. A crash
// loses the endings that are still queued, and so is blamed on an earlier call than the guilty one.
// The process that follows meets that call soon, and the blame is then exact.
const CAREFUL_ENDINGS = 512;
// A run that never waits would keep the event loop from every other line, and from its own endings.
const MAX_BUSY_MILLISECONDS = 20;

/**
 * @typedef {object} Server
 * @property {string} name
 * @property {import("./contract.js").Contract} contract
 * @property {import("./outbox.js").Outbox} outbox
 * @property {(body: string) => Promise<string | undefined>} send Yields nothing once the executor is gone.
 * @property {number} awaited The endings that a run has waited for.
 */

/**
 * Executes the calls of one line of the stream, in order.
 * @param {Server} server @param {string} line
 */
export async function executeLine(server, line) {
  const { calls = [], values } = parse(line);
  const known = new Map(Object.entries(values ?? {})), slot = new Slot();
  let busySince = performance.now();
  for (const message of calls) {
    if (slot.lines) {
      const careful = server.awaited < CAREFUL_ENDINGS;
      server.awaited++;
      if (careful || slot.isFull || performance.now() - busySince > MAX_BUSY_MILLISECONDS) {
        await server.outbox.delivered(slot);
        busySince = performance.now();
      }
    }
    const { token } = message, reader = new CallReader(server, slot, token);
    const call = new Call(server.name, message, reader, known);
    const outcome = await execute(server.contract, call);
    if (reader.last) await reader.last; // a read that the handler left behind must not overtake the ending
    reader.ended = true;
    if (outcome instanceof Dropped || call._halted instanceof Dropped) continue;
    let ending = encodeEnding(token, call, outcome);
    if (Buffer.byteLength(ending) > MAX_ENDING_BYTES) {
      ending = encodeEnding(token, call, new Refusal("limit_exceeded", "the call's effects are too large"));
    } else if (!(outcome instanceof ContractError)) {
      for (const [key, value] of call._writes) known.set(key, value);
    }
    server.outbox.add(slot, ending);
  }
}

/** @param {string} token @param {Call} call @param {import("./call.js").Effects | ContractError} outcome */
function encodeEnding(token, call, outcome) {
  const used = [...call._used];
  if (!(outcome instanceof ContractError)) return `${stringify({ token, used, success: outcome })}\n`;
  const message = outcome.message.slice(0, MAX_MESSAGE_CHARACTERS).replace(/\p{Surrogate}/gu, "\ufffd");
  return `${stringify({ token, used, error: { kind: outcome.kind, code: outcome.code, message } })}\n`;
}

/** Reads for one call, one at a time. Each has a request of its own, so that it waits for no other line. */
class CallReader {
  /** @type {Promise<unknown> | undefined} */
  last;
  ended = false;

  /** @param {Server} server @param {Slot} slot @param {string} token */
  constructor(server, slot, token) {
    this.server = server;
    this.slot = slot;
    this.token = token;
  }

  /** @param {string} kind @param {unknown} query */
  read(kind, query) {
    const answer = Promise.resolve(this.last).then(() => this.ask(kind, query));
    this.last = answer.catch(() => {});
    return answer;
  }

  /** @private @param {string} kind @param {unknown} query */
  async ask(kind, query) {
    if (this.ended) throw new Dropped("dropped", "the call has ended: an await is missing");
    const earlierEndings = await this.server.outbox.reclaim(this.slot);
    const body = `${earlierEndings}${stringify({ token: this.token, [kind]: query })}\n`;
    const lines = (await this.server.send(body))?.trimEnd();
    const answer = lines && parse(lines.slice(lines.lastIndexOf("\n") + 1));
    if (!answer || answer.error) throw new Dropped("dropped", "the executor has ended this call");
    return answer;
  }
}
