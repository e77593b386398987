// The filters, totals and choice of columns above a collection's table.
import { hrefWith } from "../lib/address.js";
import { addedCondition, conditionsOf, fieldsOf, operatorsOf, takesValue } from "../lib/collection-query.js";
import { h, show } from "../ui/dom.js";
import { field, input, select } from "../ui/form.js";
import { code } from "../ui/parts.js";

/** @type {Record<string, string>} */
const examples = { decimal: "1250.50", integer: "42", time: "2026-01-31", boolean: "true", text: "" };

/** @param {Query} changes */
const go = (changes) => (location.hash = hrefWith({ ...changes, cursor: "" }));

/** @param {Api.Collection} shown @param {string} name */
const typeOf = (shown, name) => fieldsOf(shown).find((one) => one.name === name)?.type;

/**
 * Takes a value as the table shows it. Any other form is left for the server to judge.
 * @param {string | undefined} type @param {string} typed
 */
function cleaned(type, typed) {
  const text = typed.trim();
  if (type === "boolean") return text.toLowerCase();
  if (type === "time") return text.replace(/^(\S+) (\S+) UTC$/, "$1T$2Z");
  // 1,500 may be meant as one and a half, so a comma is dropped only where it cannot be a decimal one.
  return type !== "text" && /^-?\d{1,3}((,\d{3}){2,}|(,\d{3})+\.\d+)$/.test(text) ? text.replaceAll(",", "") : text;
}

/** @param {View} view @param {Api.Collection} shown */
function conditionForm({ query }, shown) {
  const names = select("field", Object.fromEntries(fieldsOf(shown).map(({ name }) => [name, name])),
    shown.fields[0]?.name);
  const operator = select("operator", {});
  const value = input({ name: "value" });
  operator.onchange = () => (value.disabled = !takesValue(operator.value));
  const suit = () => {
    const type = typeOf(shown, names.value);
    const [suited, chosen] = [operatorsOf(type), operator.value];
    show(operator, Object.entries(suited).map(([name, label]) => h("option", { value: name }, label)));
    operator.value = chosen in suited ? chosen : "eq";
    Object.assign(value, { placeholder: examples[type ?? "text"], required: type !== "text" });
    value.disabled = !takesValue(operator.value);
  };
  names.onchange = suit;
  suit();
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    go(addedCondition(query, names.value, operator.value,
      value.disabled ? "" : cleaned(typeOf(shown, names.value), value.value)));
  };
  return h("form", { class: "filters", role: "search", onsubmit },
    field("Field", names), field("Condition", operator), field("Value", value), h("button", {}, "Add filter"));
}

/** @param {View} view @param {Api.Collection} shown */
function activeConditions({ query }, shown) {
  const chips = conditionsOf(query).map(({ parameter, field: name, operator, value }) =>
    h("a", { class: "chip", href: hrefWith({ [parameter]: "", cursor: "" }), title: "Remove this filter" },
      `${name} ${operatorsOf(typeOf(shown, name))[operator] ?? operator} `, takesValue(operator) && code(value)));
  return chips.length > 0 && h("div", { class: "filters" }, chips);
}

/** @param {View} view @param {Api.Collection} shown */
function layoutForm({ query }, shown) {
  const boxes = fieldsOf(shown).slice(1).map(({ name }) =>
    input({ type: "checkbox", name: `show ${name}`, value: name, checked: !query.hide?.split(",").includes(name) }));
  const totals = select("totals", {
    "": "records", "*": "totals", ...Object.fromEntries(shown.fields.map(({ name }) => [name, `totals by ${name}`])),
  }, query.totals);
  const onchange = () => go({
    hide: boxes.filter((box) => !box.checked).map((box) => box.value).join(), totals: totals.value,
    // Totals have other columns to sort by.
    order: totals.value || query.totals ? "" : query.order,
  });
  return h("form", { class: "filters", onchange }, field("Show", totals),
    h("div", { class: "tools ticks", role: "group", "aria-label": "Columns" },
      boxes.map((box) => h("label", {}, box, box.value))));
}

/** @param {View} view @param {Api.Collection} shown */
export const controls = (view, shown) =>
  [conditionForm(view, shown), activeConditions(view, shown), layoutForm(view, shown)];
