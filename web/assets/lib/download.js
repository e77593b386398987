// Saves an answer of the API as a file. A plain link could not send the key.
import { Problem, open } from "./api.js";

const keepMs = 60_000;

/** @param {string} url @param {string} type @param {string} name of the file @param {AbortSignal} signal */
export async function download(url, type, name, signal) {
  const response = await open(url, { headers: { Accept: type }, signal });
  const whole = await response.blob().catch(() => {
    throw new Problem(0, "unreachable", "The answer broke off, so nothing was saved.");
  });
  const href = URL.createObjectURL(new Blob([whole], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), keepMs);
}
