// Makes fields from an action's JSON Schema. The ledger, not this form, checks the values against it.
import { isObject, parse } from "../lib/json.js";
import { h } from "./dom.js";
import { field, input, select } from "./form.js";

const maxReferences = 16;

/** @typedef {{element: Child, read: () => unknown}} Editor read gives undefined for what was left empty */

/**
 * Follows references within the schema.
 * @param {any} schema @param {any} root @returns {Api.Schema}
 */
function resolve(schema, root) {
  for (let hops = 0; typeof schema?.$ref === "string" && hops < maxReferences; hops++) {
    const { $ref, ...beside } = schema;
    const steps = decodeURIComponent($ref).split("/").slice(1)
      .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
    schema = { ...steps.reduce((part, step) => part?.[step], root), ...beside };
  }
  return isObject(schema) ? schema : {};
}

/** @param {string} name @param {string} text @param {string} expected */
function parseOrSay(name, text, expected) {
  try {
    return parse(text);
  } catch {
    throw new Error(`${name} must be ${expected}.`);
  }
}

/**
 * An outline of a nested value, to show what to type.
 * @param {Api.Schema} schema @param {any} root @param {number} depth @returns {unknown}
 */
function outline(schema, root, depth) {
  if (schema.enum) return schema.enum[0];
  if (schema.type === "array") return depth ? [outline(resolve(schema.items, root), root, depth - 1)] : [];
  if (schema.type !== "object") return schema.type === "string" ? "" : schema.type === "boolean" ? false : 0;
  return Object.fromEntries((depth ? schema.required ?? [] : [])
    .map((name) => [name, outline(resolve(schema.properties?.[name], root), root, depth - 1)]));
}

/** @param {string} name @param {Api.Schema} schema @param {any} root @param {boolean} required @returns {Editor} */
function editor(name, schema, root, required) {
  const choices = schema.enum ?? (schema.type === "boolean" ? [true, false] : null);
  const numeric = schema.type === "integer" || schema.type === "number";
  const label = [name, " ", h("small", { class: "muted" },
    choices ? "choice" : numeric || schema.type === "string" ? String(schema.type) : "JSON",
    required ? "" : ", optional")];
  const preset = schema.default === undefined
    ? undefined
    : typeof schema.default === "string" ? schema.default : JSON.stringify(schema.default);

  if (choices) {
    const labels = choices.map((choice) =>
      [JSON.stringify(choice), typeof choice === "string" ? choice : JSON.stringify(choice)]);
    const control = select(name, Object.fromEntries([["", "—"], ...labels]));
    control.required = required;
    return {
      element: field(label, control, schema.description),
      read: () => (control.value ? parse(control.value) : undefined),
    };
  }
  if (schema.type === "string") {
    const control = input({ name, placeholder: preset, required: required && !!(schema.pattern || schema.minLength) });
    // Spaces around a name or an amount come from pasting. In free text they may be meant.
    const read = () => (schema.pattern ? control.value.trim() : control.value);
    return {
      element: field(label, control, schema.description),
      read: () => (control.value === "" && !required ? undefined : read()),
    };
  }
  const nested = schema.type === "array" || schema.type === "object";
  const control = numeric
    ? input({ name, required, placeholder: preset })
    : h("textarea", {
      name, required, rows: nested ? 4 : 2, spellcheck: "false", autocapitalize: "off",
      placeholder: preset ?? (nested && JSON.stringify(outline(schema, root, 3))),
    });
  const expected = numeric ? "a number, such as 42" : 'JSON, such as {"a": 1} or "text" with its quotes';
  return {
    element: field(label, control, schema.description),
    read: () => (control.value.trim() ? parseOrSay(name, control.value, expected) : undefined),
  };
}

/**
 * Gives each member of the args a field, or else the whole of them one.
 * @param {unknown} root @returns {Editor}
 */
export function argsEditor(root) {
  const schema = resolve(root, root);
  if (!schema.properties) {
    const whole = editor("args", schema, root, false);
    return { element: whole.element, read: () => whole.read() ?? {} };
  }
  const members = Object.entries(schema.properties).map(([name, member]) =>
    ({ name, ...editor(name, resolve(member, root), root, !!schema.required?.includes(name)) }));
  return {
    element: members.map((member) => member.element),
    read: () => Object.fromEntries(members.map(({ name, read }) => [name, read()])),
  };
}
