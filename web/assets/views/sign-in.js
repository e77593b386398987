// The page before there is a key.
import { cleanKey, setKey } from "../lib/session.js";
import { h } from "../ui/dom.js";
import { field, input } from "../ui/form.js";
import { code, failure } from "../ui/parts.js";
import { brand } from "../ui/shell.js";

/** @param {...Child} body */
export const gate = (...body) => h("main", { class: "gate" }, brand(), h("div", { class: "card padded stack" }, body));

/** @param {string} [reason] why the last key was dropped */
export function signIn(reason) {
  const box = input({ name: "key", type: "password", autocomplete: "current-password", required: true });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    const key = cleanKey(box.value);
    if (/^[!-~]+$/.test(key)) setKey(key);
    else setKey("", "An API key has only ASCII letters, digits and signs, and no spaces.");
  };
  return gate(
    h("h1", {}, "Sign in"),
    reason && failure(reason),
    h("form", { class: "stack", onsubmit }, field("API key", box), h("button", { class: "primary" }, "Sign in")),
    h("p", { class: "muted" }, code("indenture dev"),
      " prints a link that signs in once, and keeps the admin's key in ", code("admin.key"), " in its data folder."),
    h("a", { href: "/docs" }, "API docs"));
}
