// Fields, filters and the buttons that change something.
import { currentAddress, href } from "../lib/address.js";
import { words } from "../lib/format.js";
import { h, show } from "./dom.js";
import { failure } from "./parts.js";
import { reloadRegions } from "./region.js";

const toastMs = 6000;

/** @param {Child} label @param {HTMLElement} control @param {Child} [hint] */
export function field(label, control, hint) {
  return h("label", { class: "field" }, h("span", {}, label), control, hint && h("small", { class: "muted" }, hint));
}

/**
 * Names and keys are no prose, so a phone must not correct them.
 * @param {import("./dom.js").Attributes} attributes
 */
export const input = (attributes) =>
  h("input", { autocomplete: "off", autocapitalize: "off", spellcheck: "false", ...attributes });

/** @param {string} name @param {Record<string, string>} labels by value @param {string} [chosen] */
export function select(name, labels, chosen = "") {
  return h("select", { name },
    Object.entries(labels).map(([value, label]) => h("option", { value, selected: value === chosen }, label)));
}

/** @param {string[]} values */
export const anyOf = (values) => Object.fromEntries([["", "any"], ...values.map((value) => [value, words(value)])]);

/** @param {HTMLFormElement} form */
const valuesOf = (form) => /** @type {Record<string, string>} */ (Object.fromEntries(new FormData(form)));

/**
 * A form whose values become the view's address.
 * @param {View} view
 * @param {[name: string, label: string, choices?: string | Record<string, string>][]} fields
 *   a string is a placeholder
 */
export function filters({ query }, fields) {
  const form = h("form", { class: "filters", role: "search" },
    fields.map(([name, label, choices]) => field(label, typeof choices === "object"
      ? select(name, choices, query[name])
      : input({ name, value: query[name], placeholder: choices }))),
    h("button", { name: "apply" }, "Apply"));
  form.onsubmit = (event) => {
    event.preventDefault();
    location.hash = href(currentAddress().path, valuesOf(form));
  };
  return form;
}

/**
 * Names hold no spaces or capitals, whatever was typed.
 * @param {string | undefined} typed
 */
export const asName = (typed) => typed?.trim().toLowerCase();

/** @param {Child} message */
function toast(message) {
  const element = h("div", { class: "toast" }, message);
  document.getElementById("toasts")?.append(element);
  setTimeout(() => element.remove(), toastMs);
}

/**
 * A button that acts at once.
 * @param {View} view @param {string} label @param {() => Promise<string>} act returns what to tell the user
 * @param {{writes: boolean}} [kind]
 */
export function actionButton({ me }, label, act, kind = { writes: true }) {
  const onclick = async () => {
    toast(await act().catch((error) => failure(error)));
    reloadRegions();
  };
  return h("button", { onclick, ...(kind.writes && writesOnly(me)) }, label);
}

/** @param {Api.Identity} me */
export const writesOnly = (me) => (me.read_only ? { disabled: true, title: "This key can only read." } : {});

/**
 * A button that asks first.
 * @param {View} view @param {string} label
 * @param {{
 *   title: string, body: () => Child, danger?: boolean, act: (values: Record<string, string>) => Promise<string | Node>
 * }} question
 * act returns what to tell the user: text in passing, or a node that stays until it is closed
 */
export function dialogButton({ me, signal }, label, { title, body, danger, act }) {
  function ask() {
    /** @type {HTMLDialogElement} */
    const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() });
    /** @param {string} text */
    const closer = (text) => h("button", { type: "button", onclick: () => dialog.close() }, text);
    const confirm = h("button", { class: danger ? "danger" : "primary" }, label);
    const trouble = h("div");
    const form = h("form", { class: "stack" }, h("h2", {}, title), body(), trouble,
      h("div", { class: "tools" }, closer("Cancel"), confirm));
    form.onsubmit = once(form, async () => {
      try {
        const outcome = await act(valuesOf(form));
        if (outcome instanceof Node) {
          show(form, h("h2", {}, title), outcome, h("div", { class: "tools" }, closer("Close")));
          form.querySelector("button")?.focus();
        } else {
          dialog.close();
          toast(outcome);
        }
      } catch (error) {
        show(trouble, failure(error));
      }
      reloadRegions();
    });
    dialog.append(form);
    document.body.append(dialog);
    signal.addEventListener("abort", () => dialog.close());
    dialog.showModal();
  }
  return h("button", { onclick: ask, ...writesOnly(me) }, label);
}

/**
 * A submit handler that ignores a second press while it works.
 * @param {HTMLFormElement} form @param {(event: SubmitEvent) => Promise<void>} work
 */
export function once(form, work) {
  return async (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    if (form.ariaBusy === "true") return;
    form.ariaBusy = "true";
    await work(event).finally(() => (form.ariaBusy = "false"));
  };
}
