// The fields of a call to a Waves contract: a list of typed params, and a list of payments.
import { parse } from "../lib/json.js";
import { h } from "./dom.js";
import { field, input, select } from "./form.js";

/** @typedef {import("./schema-form.js").Editor} Editor */

/** @param {string} key @param {string} type @param {string} text */
function typed(key, type, text) {
  const trimmed = text.trim();
  switch (type) {
    case "integer":
      if (!/^[-+]?\d+$/.test(trimmed)) throw new Error(`${key} must be a whole number, such as 42.`);
      return parse(String(BigInt(trimmed)));
    case "boolean":
      if (!/^(true|false)$/i.test(trimmed)) throw new Error(`${key} must be true or false.`);
      return trimmed.toLowerCase() === "true";
    case "binary":
      return `base64:${trimmed.replace(/^base64:/, "")}`;
    default:
      return text;
  }
}

/** @returns {Editor} */
function param() {
  const key = input({ name: "key" });
  const types = { string: "string", integer: "integer", boolean: "boolean", binary: "binary, in base64" };
  const type = select("type", types);
  const value = input({ name: "value" });
  function read() {
    const name = key.value.trim();
    if (!name && value.value) throw new Error("A param that has a value needs a key.");
    return name ? { key: name, type: type.value, value: typed(name, type.value, value.value) } : undefined;
  }
  return { element: [field("Key", key), field("Type", type), field("Value", value)], read };
}

/** @returns {Editor} */
function payment() {
  const amount = input({ name: "amount", placeholder: "12.50" });
  const symbol = input({ name: "symbol" });
  function read() {
    const paid = { symbol: symbol.value.trim(), amount: amount.value.trim() };
    return paid.symbol || paid.amount ? paid : undefined;
  }
  return { element: [field("Amount", amount), field("Token", symbol)], read };
}

/**
 * Rows that the user can add to. One that is left empty does not count.
 * @param {string} label of the button @param {() => Editor} newRow @param {number} count at first
 */
export function rows(label, newRow, count) {
  /** @type {Editor[]} */
  const editors = [];
  const list = h("div", { class: "stack" });
  function add() {
    const editor = newRow();
    const row = h("div", { class: "fields" }, editor.element);
    editors.push(editor);
    list.append(row);
    return row;
  }
  Array.from({ length: count }, add);
  return {
    list,
    button: h("button", { type: "button", onclick: () => add().querySelector("input")?.focus() }, label),
    read: () => editors.map((editor) => editor.read()).filter((value) => value !== undefined),
  };
}

/** @returns {Editor} */
export function paramsEditor() {
  const [params, payments] = [rows("Add a param", param, 1), rows("Add a payment", payment, 0)];
  return {
    element: h("div", { class: "stack rows" },
      params.list, payments.list, h("div", { class: "tools" }, params.button, payments.button)),
    read: () => ({ params: params.read(), payments: payments.read() }),
  };
}
