// Turns the address of a collection's view into a query of /v1/collections.

/** @typedef {{parameter: string, field: string, operator: string, value: string}} Condition */

/** @type {Record<string, string>} */
export const operators = {
  eq: "is", neq: "is not", gt: "is over", gte: "is at least", lt: "is under", lte: "is at most", has: "holds",
  null: "is empty", given: "is not empty",
};

/** @type {Record<string, string>} */
const timeOperators = { gt: "is after", gte: "is on or after", lt: "is before", lte: "is up to" };

/** @param {string | undefined} type @returns {Record<string, string>} the labels of those that suit it */
export function operatorsOf(type) {
  const unsuited = type === "text" ? [] : type === "boolean" ? ["gt", "gte", "lt", "lte", "has"] : ["has"];
  return Object.fromEntries(Object.entries({ ...operators, ...(type === "time" && timeOperators) })
    .filter(([operator]) => !unsuited.includes(operator)));
}

/** @param {string} operator */
export const takesValue = (operator) => operator !== "null" && operator !== "given";

/**
 * The address has each as where1=FIELD.OPERATOR.VALUE, so that a field can have several.
 * @param {View["query"]} query @returns {Condition[]}
 */
export function conditionsOf(query) {
  return Object.entries(query).filter(([parameter]) => /^where\d+$/.test(parameter)).map(([parameter, text]) => {
    const [field, operator = "", ...value] = text.split(".");
    return { parameter, field, operator, value: value.join(".") };
  });
}

/** @param {View["query"]} query @param {string} field @param {string} operator @param {string} value */
export function addedCondition(query, field, operator, value) {
  let number = 1;
  while (`where${number}` in query) number++;
  return { [`where${number}`]: `${field}.${operator}.${value}` };
}

/** @param {Condition} condition */
function filterOf({ operator, value }) {
  if (operator === "has") return `ilike.*${value.replace(/[\\%_*]/g, "\\$&")}*`;
  return takesValue(operator) ? `${operator}.${value}` : `${operator === "given" ? "not." : ""}is.null`;
}

/** @param {Api.Collection} collection @returns {Api.Field[]} */
export const fieldsOf = (collection) =>
  [{ name: "key", type: "text" }, ...collection.fields, { name: "block_num", type: "integer" }];

/**
 * The columns that an address asks for: the records' own, or with totals those of their groups.
 * @param {Api.Collection} collection @param {View["query"]} query
 * @returns {(Api.Field & {select: string})[]}
 */
export function columnsOf(collection, { hide = "", totals }) {
  const shown = fieldsOf(collection).filter(({ name }) => name === "key" || !hide.split(",").includes(name));
  if (!totals) return shown.map((field) => ({ ...field, select: field.name }));
  const groups = collection.fields.filter(({ name }) => name === totals);
  const summed = shown.filter(({ name, type }) =>
    name !== totals && name !== "block_num" && (type === "decimal" || type === "integer"));
  const count = totals === "count" ? "records" : "count";
  return [
    ...groups.map((field) => ({ ...field, select: field.name })),
    { name: count, type: "integer", select: `${count}:count()` },
    ...summed.map(({ name, type }) => ({ name: `sum_${name}`, type, select: `sum_${name}:${name}.sum()` })),
  ];
}

/** @param {Api.Collection} collection @param {View["query"]} query @returns {Query} */
export function apiQuery(collection, query) {
  /** @type {Record<string, string[]>} */
  const filters = {};
  // In quotes, a field may have the name of a parameter.
  for (const condition of conditionsOf(query)) (filters[`"${condition.field}"`] ??= []).push(filterOf(condition));
  return { ...filters, order: query.order, select: columnsOf(collection, query).map(({ select }) => select).join() };
}
