import { ExactNumber } from "./json.js";

/**
 * What a JSON Schema says of a value's shape: names, types, required members and lists of strings. Bounds, patterns
 * and formats are left to the ledger.
 */
export class Schema {
  /** @param {any} node @param {any} [root] */
  constructor(node, root = node) {
    this.node = node ?? true;
    this.root = root;
  }

  /**
   * Returns the schema and those that it includes, all of which a value must fit.
   * @returns {Schema[]}
   */
  parts() {
    const included = [...this.node.allOf ?? []];
    if (this.node.$ref) {
      const path = decodeURIComponent(this.node.$ref).split("/").slice(1);
      included.push(path.reduce((at, name) => at[name.replaceAll("~1", "/").replaceAll("~0", "~")], this.root));
    }
    return [this, ...included.flatMap((node) => new Schema(node, this.root).parts())];
  }

  /**
   * Says where a value does not have the schema's shape.
   * @param {any} value @returns {string | undefined}
   */
  misfit(value, place = "args") {
    for (const part of this.parts()) {
      const { node } = part, types = [node.type ?? []].flat(), given = typeOf(value);
      const choices = node.const === undefined ? node.enum : [node.const];
      const alternatives = [...node.anyOf ?? [], ...node.oneOf ?? []];
      if (node === false) return `${place}: is not in the ABI`;
      if (types.length > 0 && !types.includes(given) && !(given === "integer" && types.includes("number"))) {
        return `${place}: must be ${types.join(" or ")}, not ${given}`;
      }
      if (given === "string" && choices && !choices.includes(value)) {
        return `${place}: the ABI does not list ${JSON.stringify(value.slice(0, 64))}`;
      }
      if (alternatives.length > 0 && alternatives.every((each) => new Schema(each, this.root).misfit(value))) {
        return `${place}: fits none of the ABI's alternatives`;
      }
      const found = part.misfitInside(value, place);
      if (found) return found;
    }
    return undefined;
  }

  /** @private @param {any} value @param {string} place */
  misfitInside(value, place) {
    const { items, prefixItems = [], required = [], properties = {} } = this.node;
    /** @type {Array<[string | number, any]>} */
    let inside = [];
    if (Array.isArray(value)) {
      inside = [...value.keys()].slice(prefixItems.length).map((i) => [i, items]);
    } else if (typeOf(value) === "object") {
      const missing = required.find((/** @type {string} */ name) => !Object.hasOwn(value, name));
      if (missing !== undefined) return `${place}/${missing}: is missing`;
      const others = this.node.patternProperties ? true : this.node.additionalProperties;
      inside = Object.keys(value).sort()
        .map((name) => [name, Object.hasOwn(properties, name) ? properties[name] : others]);
    }
    return inside.map(([at, node]) => new Schema(node, this.root).misfit(value[at], `${place}/${at}`)).find(Boolean);
  }
}

/** @param {unknown} value */
export function typeOf(value) {
  if (value === null) return "null";
  if (Array.isArray(value)) return "array";
  if (typeof value === "bigint" || Number.isInteger(value)) return "integer";
  return value instanceof ExactNumber ? "number" : typeof value;
}
