// The fields of a call to chaincode: a function, its args as text, and transient data.
import { h } from "./dom.js";
import { field, input } from "./form.js";
import { rows } from "./params-form.js";

/** @typedef {import("./schema-form.js").Editor} Editor */

/** The action for a function whose name cannot be an action's. That name is then the first of the args. */
export const genericAction = "_";
const actionName = /^[A-Za-z][A-Za-z0-9_.:-]{0,63}$/;

/** @param {string} name */
const textArea = (name) => h("textarea", { name, rows: 3, spellcheck: "false", autocapitalize: "off" });

/**
 * An arg that the chaincode's metadata lists. Empty text is an arg like any other.
 * @param {{title?: string, description?: string}} listed @param {number} index @returns {Editor}
 */
function listedArg({ title, description }, index) {
  const name = title ?? `arg ${index + 1}`;
  const control = description?.endsWith("JSON") ? textArea(name) : input({ name });
  // Spaces around a number come from pasting. In text they may be meant.
  const trims = ["integer", "number", "boolean"].includes(description ?? "");
  return {
    element: field([name, " ", h("small", { class: "muted" }, description)], control),
    read: () => (trims ? control.value.trim() : control.value),
  };
}

/** @returns {Editor} */
function addedArg() {
  const control = input({ name: "arg" });
  /** @type {HTMLElement} */
  const remove = h("button", { type: "button", onclick: () => remove.parentElement?.remove() }, "Remove");
  return { element: [field("Arg", control), remove], read: () => (control.isConnected ? control.value : undefined) };
}

/** @returns {Editor} */
function transientEntry() {
  const [name, value] = [input({ name: "transient name" }), textArea("transient value")];
  function read() {
    if (!name.value.trim() && value.value) throw new Error("Transient data that has a value needs a name.");
    return name.value.trim() ? [name.value.trim(), value.value] : undefined;
  }
  return { element: [field("Transient name", name), field("Value", value)], read };
}

/**
 * @param {Api.Contract} contract @param {string} name @param {Api.Action} action
 * @returns {Editor & {action: () => string}}
 */
export function chaincodeEditor(contract, name, action) {
  const typed = name === genericAction ? input({ name: "function" }) : null;
  const schema = /** @type {{prefixItems?: object[]} | undefined} */ (action.args);
  const listed = (schema?.prefixItems ?? []).map(listedArg);
  const added = rows("Add an arg", addedArg, 0);
  const transient = rows("Add transient data", transientEntry, 0);
  const init = contract.abi.fabric?.init_required ? input({ type: "checkbox", name: "init" }) : null;
  const called = () => typed?.value.trim() ?? name;
  function read() {
    const args = [...listed.map((arg) => arg.read()), ...added.read()];
    if (!actionName.test(called())) args.unshift(called());
    const entries = /** @type {[string, string][]} */ (transient.read());
    if (new Map(entries).size < entries.length) throw new Error("Two entries of transient data have one name.");
    if (entries.length > 0) return { args, transient: Object.fromEntries(entries), init: init?.checked };
    return init?.checked ? { args, init: true } : args;
  }
  return {
    element: h("div", { class: "stack rows" },
      h("div", { class: "fields" },
        typed && field("Function", typed), listed.map((arg) => arg.element), init && field("Call Init", init)),
      added.list, transient.list, h("div", { class: "tools" }, added.button, transient.button)),
    action: () => (actionName.test(called()) ? called() : genericAction),
    read,
  };
}
