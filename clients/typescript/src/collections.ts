import { Connection, pathOf } from "./connection.js";
import { stringifyJSON } from "./json.js";
import { checkOptions } from "./options.js";
import type { Numeric } from "./types.js";

type Comparison = "eq" | "neq" | "gt" | "gte" | "lt" | "lte" | "like" | "ilike" | "is";
export type Operator = Comparison | `not.${Comparison}`;
type Operand = string | Numeric | boolean | Date | null;

/** Compares a field with a value, which stays text whatever it holds. */
export type Condition<Field extends string = string> =
  | [Field | "key" | "block_num", Operator, Operand]
  | [Field | "key" | "block_num", "in" | "not.in", Operand[]];

/** Picks records. order and select are written as in the API: "due.desc", "count()". */
export interface Selection<Field extends string = string> {
  where?: Condition<Field>[];
  order?: string[];
  select?: string[];
  /** How many records one request fetches. */
  pageSize?: number;
}

export async function* readCollection(
  connection: Connection, contract: string, name: string, selection: Selection,
): AsyncIterableIterator<unknown> {
  checkOptions(selection, "where", "order", "select", "pageSize");
  const { where = [], order, select, pageSize } = selection, query = new URLSearchParams();
  for (const [field, operator, operand] of where) {
    const text = Array.isArray(operand) ? `(${operand.map(quoted).join()})` : textOf(operand);
    query.append(`"${field}"`, `${operator}.${text}`); // in quotes, a field may have a parameter's name
  }
  if (order?.length) query.set("order", order.join());
  if (select?.length) query.set("select", select.join());
  if (pageSize !== undefined) query.set("limit", String(pageSize));
  for (;;) {
    const path = `${pathOf("collections", contract, name)}?${query}`;
    const page = await connection.read("GET", path) as { items: unknown[]; next: string | null };
    yield* page.items;
    if (page.next === null) return;
    query.set("cursor", page.next);
  }
}

function textOf(operand: Operand): string {
  if (operand instanceof Date) return operand.toISOString();
  return typeof operand === "string" ? operand : stringifyJSON(operand);
}

function quoted(operand: Operand): string {
  return `"${textOf(operand).replace(/["\\]/g, "\\$&")}"`;
}
