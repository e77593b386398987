// The API key. It lasts as long as the tab, and a new tab borrows it from one that is open.

const storageName = "indenture.key";
const tabs = new BroadcastChannel("indenture.session");

/** Fires "change" when the key is set or dropped. */
export const session = new EventTarget();

export const apiKey = () => sessionStorage.getItem(storageName) ?? "";

/** @param {string} key @param {string} [reason] why there is none */
export function setKey(key, reason = "") {
  sessionStorage.setItem(storageName, key);
  session.dispatchEvent(new CustomEvent("change", { detail: reason }));
}

export function signOutEverywhere() {
  tabs.postMessage({ dropped: apiKey() });
  setKey("");
}

export function borrowKey() {
  tabs.postMessage({ wanted: true });
}

/**
 * Forgives what comes along when a key is copied from a file, a header or a sign-in link.
 * @param {string} text
 */
export function cleanKey(text) {
  return text.trim().replace(/^(.*#key=|(authorization:\s*)?bearer\s+)/i, "").replace(/^["']|["']$/g, "");
}

tabs.onmessage = (/** @type {MessageEvent} */ { data }) => {
  if (data.wanted && apiKey()) tabs.postMessage({ lent: apiKey() });
  if (data.lent && !apiKey()) setKey(data.lent);
  if (data.dropped === apiKey()) setKey("");
};
