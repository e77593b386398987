// Signs in, and shows the view that the address names.
import { currentAddress } from "./lib/address.js";
import { get } from "./lib/api.js";
import { exactNumbers } from "./lib/json.js";
import { apiKey, borrowKey, cleanKey, session, setKey } from "./lib/session.js";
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

/** Moves a sign-in link's key out of the address bar and the tab's history. */
function takeKeyFromLink() {
  if (!location.hash.startsWith("#key=")) return false;
  const key = new URLSearchParams(location.hash.slice(1)).get("key") ?? "";
  history.replaceState(null, "", "#/");
  setKey(cleanKey(key));
  return true;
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
    show(document.body, gate(failure(error), h("button", { class: "primary", onclick: () => start() }, "Try again"), h("button", { onclick: () => setKey("") }, "Use another key")));
  }
}

applyTheme();
if (exactNumbers) {
  session.addEventListener("change", (event) => start(/** @type {CustomEvent} */ (event).detail));
  addEventListener("hashchange", () => takeKeyFromLink() || showView());
  addEventListener("keydown", focusSearchOnSlash);
  if (!takeKeyFromLink()) start();
  if (!apiKey()) borrowKey();
} else {
  takeKeyFromLink();
  show(document.body, gate(failure("This browser would round large numbers. Use Chrome 137, Firefox 135, Safari 18.4 or a later one.")));
}
