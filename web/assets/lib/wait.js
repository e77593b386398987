// Waits that end early when their view is left.

/**
 * This version of TypeScript lacks these two methods.
 * @type {{any(signals: AbortSignal[]): AbortSignal, timeout(ms: number): AbortSignal}}
 */
const Signals = /** @type {any} */ (AbortSignal);

/** @param {...AbortSignal} signals */
export const either = (...signals) => Signals.any(signals);

/** @param {number} ms */
export const after = (ms) => Signals.timeout(ms);

/** @param {number} ms @param {AbortSignal} signal @returns {Promise<void>} */
export function sleep(ms, signal) {
  return until(after(ms), "abort", signal);
}

/** @param {AbortSignal} signal */
export async function visible(signal) {
  if (document.hidden) await until(document, "visibilitychange", signal);
}

/** @param {EventTarget} target @param {string} type @param {AbortSignal} signal @returns {Promise<void>} */
function until(target, type, signal) {
  return new Promise((resolve) => {
    const done = () => {
      target.removeEventListener(type, done);
      signal.removeEventListener("abort", done);
      resolve();
    };
    target.addEventListener(type, done);
    signal.addEventListener("abort", done);
    if (signal.aborted) done();
  });
}

/**
 * Repeats work while the tab is in sight, never two at once.
 * @param {number} ms @param {AbortSignal} signal @param {() => unknown} work
 */
export async function repeat(ms, signal, work) {
  while (!signal.aborted) {
    await work();
    await sleep(ms, signal);
    await visible(signal);
  }
}
