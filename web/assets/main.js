// Signs in, and shows the view that the address names.
import { currentAddress } from "./lib/address.js";
import { get, readText } from "./lib/api.js";
import { exactNumbers, parse } from "./lib/json.js";
import { apiKey, borrowKey, cleanKey, session, setKey } from "./lib/session.js";
import { finishSignOn, isReturning } from "./lib/sign-on.js";
import { render } from "./routes.js";
import { h, show } from "./ui/dom.js";
import { failure, loading } from "./ui/parts.js";
import { applyTheme, focusSearchOnSlash, shell } from "./ui/shell.js";
import { gate, signIn } from "./views/sign-in.js";

/** @type {{me: Api.Identity, frame: ReturnType<typeof shell>} | null} */
let signedIn = null;
let lifetime = new AbortController();
let shownPath = "";

/** Ends the view that is shown, and returns the next one's signal. */
function leaveView() {
  lifetime.abort();
  lifetime = new AbortController();
  return lifetime.signal;
}

/** Signs in with a link's key or code, and takes that out of the address bar and the tab's history. */
function takeKeyFromLink() {
  if (!/^#(key|code)=/.test(location.hash)) return false;
  const link = new URLSearchParams(location.hash.slice(1));
  history.replaceState(null, "", "#/");
  if (link.has("key")) setKey(cleanKey(link.get("key") ?? ""));
  else redeem(link.get("code") ?? "");
  return true;
}

/**
 * Trades the code in dev's link for admin's key. A used one signs nobody out.
 * @param {string} code
 */
async function redeem(code) {
  try {
    const answer = await readText("/dev/sign-in", { method: "POST", headers: { Authorization: `Bearer ${code}` } });
    setKey(parse(answer).api_key);
  } catch (error) {
    start(/** @type {Error} */ (error).message);
  }
}

function showView() {
  if (!signedIn) return;
  const { me, frame } = signedIn;
  const { path, query } = currentAddress();
  const focusedName = path === shownPath && document.activeElement?.getAttribute("name");
  frame.markSection(path);
  show(frame.main, render({ path, query, me, signal: leaveView() }));
  const heading = frame.main.querySelector("h1");
  document.title = `${heading?.textContent} · Indenture`;
  // A filter keeps the focus. Otherwise the keyboard and a screen reader start at the heading.
  const filter = focusedName ? frame.main.querySelector(`[name="${CSS.escape(focusedName)}"]`) : null;
  if (shownPath) (filter instanceof HTMLElement ? filter : heading)?.focus({ preventScroll: true });
  scrollTo(0, 0);
  shownPath = path;
}

/** @param {string} [reason] why the last key was dropped */
async function start(reason) {
  const signal = leaveView();
  signedIn = null;
  shownPath = "";
  if (!apiKey()) {
    document.title = "Sign in · Indenture";
    show(document.body, signIn(reason));
    document.querySelector("input")?.focus();
    return;
  }
  show(document.body, gate(loading()));
  try {
    const me = await get("/v1/whoami");
    if (signal.aborted) return;
    signedIn = { me, frame: shell(me) };
    show(document.body, signedIn.frame.element);
    showView();
  } catch (error) {
    if (signal.aborted) return;
    show(document.body, gate(failure(error),
      h("button", { class: "primary", onclick: () => start() }, "Try again"),
      h("button", { onclick: () => setKey("") }, "Use another key")));
  }
}

applyTheme();
if (exactNumbers) {
  session.addEventListener("change", (event) => start(/** @type {CustomEvent} */ (event).detail));
  addEventListener("hashchange", () => takeKeyFromLink() || showView());
  addEventListener("keydown", focusSearchOnSlash);
  if (isReturning()) {
    finishSignOn().catch((error) => start(error.message));
  } else {
    if (!takeKeyFromLink()) start();
    if (!apiKey()) borrowKey();
  }
} else {
  takeKeyFromLink();
  show(document.body, gate(
    failure("This browser would round large numbers. Use Chrome 137, Firefox 135, Safari 18.4 or a later one."),
  ));
}
