// The key: an API key, or a provider's token. It lasts as long as the tab, and a new tab borrows it from an open one.

const keyName = "indenture.key";
const signOnName = "indenture.sign-on";
const tabs = new BroadcastChannel("indenture.session");

/**
 * How to get the next token. The id stays the same from one to the next. Times are by this machine's clock.
 * @typedef {{id: string, login: Api.Login, refreshToken: string, renewAt: number, endsAt: number}} SignOn
 */

/** Fires "change" when the key is set or dropped. */
export const session = new EventTarget();

export const apiKey = () => sessionStorage.getItem(keyName) ?? "";

/** @returns {SignOn | null} */
export const signOn = () => JSON.parse(sessionStorage.getItem(signOnName) ?? "null");

const sessionId = () => signOn()?.id ?? apiKey();

/** @param {string} key @param {SignOn | null} renewal */
function store(key, renewal) {
  sessionStorage.setItem(keyName, key);
  sessionStorage.setItem(signOnName, JSON.stringify(renewal));
}

/** @param {string} key @param {string} [reason] why there is none @param {SignOn | null} [renewal] */
export function setKey(key, reason = "", renewal = null) {
  store(key, renewal);
  session.dispatchEvent(new CustomEvent("change", { detail: reason }));
}

const lend = () => tabs.postMessage({ lent: apiKey(), renewal: signOn() });

/**
 * Replaces a sign-on's token in every tab, and disturbs no view.
 * @param {string} key @param {SignOn} renewal
 */
export function renewKey(key, renewal) {
  if (renewal.id !== sessionId()) return;
  store(key, renewal);
  tabs.postMessage({ renewed: key, renewal });
}

export function signOutEverywhere() {
  tabs.postMessage({ dropped: sessionId() });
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
  const own = signOn();
  if (data.wanted && apiKey()) lend();
  if (data.lent && !apiKey()) setKey(data.lent, "", data.renewal);
  if (own && data.renewal?.id === own.id && data.renewal.endsAt > own.endsAt) {
    store(data.lent ?? data.renewed, data.renewal);
  }
  if (data.dropped === sessionId()) setKey("");
};
