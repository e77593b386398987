// The page before there is a key.
import { get } from "../lib/api.js";
import { cleanKey, setKey } from "../lib/session.js";
import { beginSignOn } from "../lib/sign-on.js";
import { h, show } from "../ui/dom.js";
import { field, input } from "../ui/form.js";
import { code, failure } from "../ui/parts.js";
import { brand } from "../ui/shell.js";

/** @param {...Child} body */
export const gate = (...body) => h("main", { class: "gate" }, brand(), h("div", { class: "card padded stack" }, body));

/** @returns {Promise<Api.Login[]>} */
const logins = async () => (await get("/v1/sign-on")).items;

/** @param {HTMLElement} trouble where to say what went wrong */
function providerButtons(trouble) {
  const buttons = h("div", { class: "stack" });
  // It asks again, since a provider that was down may be back.
  const begin = (/** @type {Api.Login} */ login) => logins()
    .then((all) => beginSignOn(all.find(({ name }) => name === login.name) ?? login))
    .catch((error) => show(trouble, failure(error)));
  logins().then((all) => show(buttons, all.map((login) =>
    h("button", { class: "primary", onclick: () => begin(login) }, `Sign in with ${login.label}`))),
  (error) => show(buttons, failure(error)));
  return buttons;
}

/** @param {string} [reason] why the last key was dropped */
export function signIn(reason) {
  const box = input({ name: "key", type: "password", autocomplete: "current-password", required: true });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    const key = cleanKey(box.value);
    if (/^[!-~]+$/.test(key)) setKey(key);
    else setKey("", "An API key has only ASCII letters, digits and signs, and no spaces.");
  };
  const trouble = h("div", {}, reason && failure(reason));
  return gate(
    h("h1", {}, "Sign in"),
    trouble,
    providerButtons(trouble),
    h("form", { class: "stack", onsubmit }, field("API key", box), h("button", { class: "primary" }, "Sign in")),
    h("p", { class: "muted" }, code("indenture dev"),
      " prints a link that signs in once, and keeps the admin's key in ", code("admin.key"), " in its data folder."),
    h("a", { href: "/docs" }, "API docs"));
}
