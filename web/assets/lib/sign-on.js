// OpenID Connect's code flow with PKCE. The provider's ID token is then the key, and the server checks its signature.
import { apiKey, borrowKey, renewKey, setKey, signOn } from "./session.js";
import { after, sleep } from "./wait.js";

const attemptName = "indenture.sign-on-attempt";
const signedOutName = "indenture.signed-out";
const answerTimeoutMs = 10_000;
const otherTabsMs = 200;
const retryMs = 5000;
/** The part of a token's life after which it is renewed. */
const renewalPart = 0.75;

let retryAt = 0;

/** The provider answered, and said no. */
class Refusal extends Error {}

/** @param {ArrayBuffer} bytes */
const base64url = (bytes) =>
  btoa(String.fromCharCode(...new Uint8Array(bytes))).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");

const random = () => base64url(crypto.getRandomValues(new Uint8Array(32)).buffer);

/**
 * Each provider has an address of its own, so that one cannot collect a code that another has issued.
 * @param {Api.Login} login
 */
const redirectURI = (login) => `${location.origin}/sign-on/${login.name}`;

/** @param {string} token @returns {Record<string, any>} */
const claimsOf = (token) => JSON.parse(atob(token.split(".")[1].replaceAll("-", "+").replaceAll("_", "/")));

/** Has the provider ask for a password next time, although it still knows the person who has just left. */
export const forgetPerson = () => localStorage.setItem(signedOutName, "true");

/**
 * Leaves for the provider's page.
 * @param {Api.Login} login
 */
export async function beginSignOn(login) {
  if (!window.isSecureContext) throw new Error("Single sign-on works only over HTTPS or on localhost.");
  if (!login.authorization_endpoint) throw new Error(`The server cannot reach ${login.label}. Try again later.`);
  const attempt = { login, state: random(), nonce: random(), verifier: random(), hash: location.hash };
  sessionStorage.setItem(attemptName, JSON.stringify(attempt));
  const address = new URL(login.authorization_endpoint);
  for (const [name, value] of Object.entries({
    response_type: "code", client_id: login.client_id, redirect_uri: redirectURI(login), scope: login.scope,
    state: attempt.state, nonce: attempt.nonce, code_challenge_method: "S256",
    code_challenge: base64url(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(attempt.verifier))),
  })) address.searchParams.set(name, value);
  if (localStorage.getItem(signedOutName)) address.searchParams.set("prompt", "login");
  location.assign(address);
}

/**
 * @param {Api.Login} login @param {Record<string, string>} grant
 * @returns {Promise<{id_token: string, refresh_token?: string}>}
 */
async function askForToken(login, grant) {
  const response = await fetch(login.token_endpoint ?? "", {
    method: "POST", body: new URLSearchParams({ ...grant, client_id: login.client_id }), credentials: "omit",
    signal: after(answerTimeoutMs),
  }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (!response || !answer || response.status >= 500 || response.status === 429) {
    throw new Error(`${login.label} did not answer, or does not allow this page's origin.`);
  }
  if (!answer.id_token) {
    throw new Refusal(`${login.label} gave no ID token: ${answer.error_description ?? answer.error ?? "no reason"}`);
  }
  const { iss, aud } = claimsOf(answer.id_token);
  if (iss !== login.issuer || ![aud].flat().includes(login.client_id)) {
    throw new Refusal(`${login.label} gave a token of another issuer, or for another client.`);
  }
  return answer;
}

/**
 * Counts from now, so that a wrong clock here changes nothing.
 * @param {string} token
 */
function lifeOf(token) {
  const { exp, iat } = claimsOf(token);
  return { renewAt: Date.now() + 1000 * (exp - iat) * renewalPart, endsAt: Date.now() + 1000 * (exp - iat) };
}

/** Whether a provider has sent the browser to this page. */
export const isReturning = () => location.pathname.startsWith("/sign-on/");

/** Trades the provider's code for a token, and goes back to the view at which signing in began. */
export async function finishSignOn() {
  const [answer, cameTo] = [new URLSearchParams(location.search), location.origin + location.pathname];
  const attempt = JSON.parse(sessionStorage.getItem(attemptName) ?? "null");
  sessionStorage.removeItem(attemptName);
  history.replaceState(null, "", `/${attempt?.hash ?? ""}`);
  if (!attempt || answer.get("state") !== attempt.state || cameTo !== redirectURI(attempt.login) ||
    (answer.get("iss") ?? attempt.login.issuer) !== attempt.login.issuer) {
    throw new Error("This answer is not to a sign-in that this tab began. Sign in again.");
  }
  const { login, nonce, verifier } = attempt;
  if (!answer.has("code")) {
    throw new Error(`${login.label} did not sign you in: ${answer.get("error_description") ?? answer.get("error")}`);
  }
  const { id_token, refresh_token = "" } = await askForToken(login, {
    grant_type: "authorization_code", code: answer.get("code") ?? "", redirect_uri: cameTo, code_verifier: verifier,
  });
  if (claimsOf(id_token).nonce !== nonce) throw new Error(`${login.label} gave the token of another sign-in.`);
  localStorage.removeItem(signedOutName);
  setKey(id_token, "", { id: random(), login, refreshToken: refresh_token, ...lifeOf(id_token) });
}

/** @param {string} old the token to replace */
async function renew(old) {
  // A refresh token may work only once, and another tab may have used it.
  borrowKey();
  await sleep(otherTabsMs, after(answerTimeoutMs));
  const own = signOn();
  if (!own?.refreshToken || apiKey() !== old) return;
  try {
    const { id_token, refresh_token = own.refreshToken } =
      await askForToken(own.login, { grant_type: "refresh_token", refresh_token: own.refreshToken });
    if (claimsOf(id_token).sub !== claimsOf(old).sub) throw new Refusal();
    renewKey(id_token, { ...own, refreshToken: refresh_token, ...lifeOf(id_token) });
  } catch (error) {
    if (error instanceof Refusal) renewKey(old, { ...own, refreshToken: "" });
    else retryAt = Date.now() + retryMs;
  }
}

/**
 * Renews a provider's token if it is near its end, or has been refused.
 * @param {string} [refused] the key that the server has just refused
 * @returns {Promise<string | null>} the key, or null while it is of no use and its provider is down
 */
export async function freshKey(refused) {
  const key = apiKey();
  const isDue = () => {
    const own = signOn();
    return !!own?.refreshToken && apiKey() === key && (key === refused || Date.now() >= own.renewAt);
  };
  const mayTry = () => isDue() && Date.now() >= retryAt;
  const isSpent = () => isDue() && (key === refused || Date.now() >= (signOn()?.endsAt ?? 0));
  // This version of TypeScript lacks navigator.locks.
  const renewal = mayTry() && Reflect.get(navigator, "locks").request(attemptName, () => mayTry() && renew(key));
  // While the token is good, a slow provider holds up no request.
  if (isSpent()) await renewal;
  return isSpent() ? null : apiKey();
}
