import { setImmediate } from "node:timers/promises";

// Past this size a request takes no further ending.
const BATCH_CHARACTERS = 1 << 20;

/** One run's share of the outbox. */
export class Slot {
  lines = "";
  sending = false;

  get isFull() {
    return this.lines.length > BATCH_CHARACTERS;
  }

  take() {
    const lines = this.lines;
    this.lines = "";
    return lines;
  }
}

/** Holds the endings of all runs and sends one request at a time: few under load, prompt ones without. */
export class Outbox {
  /** @private @type {Set<Slot>} */
  _queue = new Set();
  /**
   * Settles when the request under way has been answered.
   * @private @type {Promise<void> | undefined}
   */
  _delivery;

  /** @param {(body: string) => Promise<unknown>} send It must not reject. */
  constructor(send) {
    /** @private */
    this._send = send;
  }

  /** @param {Slot} slot @param {string} line */
  add(slot, line) {
    slot.lines += line;
    this._queue.add(slot);
    this._delivery ??= this._deliver();
  }

  /**
   * Settles when all the run's endings have been delivered.
   * @param {Slot} slot
   */
  async delivered(slot) {
    while (slot.sending || slot.lines) await this._delivery;
  }

  /**
   * Hands back the run's queued endings, once none of its earlier ones is under way.
   * @param {Slot} slot
   */
  async reclaim(slot) {
    while (slot.sending) await this._delivery;
    this._queue.delete(slot);
    return slot.take();
  }

  /** @private */
  async _deliver() {
    await setImmediate(); // lets the calls that have already arrived join in
    const slots = [];
    let body = "";
    for (const slot of this._queue) {
      if (body.length > BATCH_CHARACTERS) break;
      this._queue.delete(slot);
      body += slot.take();
      slot.sending = true;
      slots.push(slot);
    }
    if (body) await this._send(body);
    for (const slot of slots) slot.sending = false;
    this._delivery = this._queue.size > 0 ? this._deliver() : undefined;
  }
}
