// Reads /v1/events. Unlike EventSource, fetch can send the key and say why it was refused.
/* global TextDecoderStream */
import { Problem, open, withQuery } from "./api.js";
import { either, sleep, visible } from "./wait.js";

const retryMs = 1000;
// The server sends a heartbeat far more often than this.
const silenceMs = 30_000;

/** @typedef {"connecting" | "live" | "reconnecting" | Problem} FeedState */

/** One reader's place in the feed. */
export class Feed {
  /** @param {Query} query @param {(data: string) => void} onMessage @param {(state: FeedState) => void} onState */
  constructor(query, onMessage, onState) {
    this.url = withQuery("/v1/events", query);
    this.onMessage = onMessage;
    this.onState = onState;
    this.cursor = "";
  }

  /**
   * Goes on from the cursor until the signal or a refusal ends it.
   * @param {AbortSignal} signal
   */
  async run(signal) {
    this.onState("connecting");
    while (!signal.aborted) {
      await visible(signal);
      const error = await this.read(signal).catch((thrown) => thrown);
      if (signal.aborted) return;
      if (error instanceof Problem && !error.passing) return this.onState(error);
      this.onState("reconnecting");
      await sleep(retryMs, signal);
    }
  }

  /** @param {AbortSignal} signal */
  async read(signal) {
    const connection = new AbortController();
    const hangUp = () => connection.abort();
    const reading = either(signal, connection.signal);
    // A browser has only six connections to a host, so a hidden tab gives up its own.
    document.addEventListener("visibilitychange", hangUp, { signal: reading });
    let watchdog = setTimeout(hangUp, silenceMs);
    try {
      const { body } = await open(this.url, {
        signal: reading, headers: this.cursor ? { "Last-Event-ID": this.cursor } : {},
      });
      this.onState("live");
      const reader = /** @type {ReadableStream} */ (body).pipeThrough(new TextDecoderStream()).getReader();
      let rest = "";
      for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
        clearTimeout(watchdog);
        watchdog = setTimeout(hangUp, silenceMs);
        const frames = (rest + chunk.value).split("\n\n");
        rest = frames.pop() ?? "";
        for (const frame of frames) if (!signal.aborted) this.take(frame);
      }
    } finally {
      clearTimeout(watchdog);
      hangUp();
    }
  }

  /** @param {string} frame */
  take(frame) {
    for (const line of frame.split("\n")) {
      if (line.startsWith("id: ")) this.cursor = line.slice("id: ".length);
      if (line.startsWith("data: ")) this.onMessage(line.slice("data: ".length));
    }
  }
}
