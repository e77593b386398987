// Compares the names that a handler takes from its args with their schema. Their types stand only in the ABI.

// A comment, a string, three dots, a word or any other sign.
const TOKEN = /\/\/.*|\/\*[^]*?\*\/|(["'`])(?:\\.|(?!\1)[^\\])*\1|\.\.\.|[\p{ID_Continue}$]+|\S/gu;

/**
 * Returns each disagreement. A handler that does not destructure its args takes anything.
 * @param {Function} handler @param {import("./schema.js").Schema} schema
 */
export function compareArgs(handler, schema) {
  const tokens = (String(handler).match(TOKEN) ?? []).filter((token) => !/^\/[/*]/.test(token));
  const opening = tokens.findIndex((token) => token === "(" || token === "=");
  const [, pattern] = tokens[opening] === "(" ? split(tokens.slice(opening)) : [];
  if (pattern?.[0] !== "{") return [];
  const members = split(pattern), parts = schema.parts();
  const listed = parts.flatMap(({ node }) => Object.keys(node.properties ?? {}));
  const required = parts.flatMap(({ node }) => node.required ?? []);
  const named = members.filter(([first]) => first !== "..." && first !== "[");
  const taken = new Map(named.map((member) => [member[0].replace(/^["']|["']$/g, ""), hasDefault(member)]));
  const found = (named.length < members.length ? [] : listed).filter((name) => !taken.has(name))
    .map((name) => `args/${name}: the ABI lists it, and the handler does not take it`);
  for (const [name, optional] of taken) {
    if (!listed.includes(name)) {
      found.push(`args/${name}: the handler takes it, and the ABI does not list it`);
    } else if (optional && required.includes(name)) {
      found.push(`args/${name}: the ABI requires it, and the handler takes it as optional`);
    }
  }
  return found;
}

/**
 * Takes the tokens of `name = 1`, `name: other = 1` or `name: { inner = 1 }`. The last has no default of its own.
 * @param {string[]} member
 */
function hasDefault(member) {
  return member[1] === "=" || (member[3] === "=" && /^[\p{ID_Continue}$]/u.test(member[2]));
}

/**
 * Cuts what stands between the first token, a bracket, and its partner at the commas of that level.
 * @param {string[]} tokens
 */
function split(tokens) {
  /** @type {string[][]} */
  const pieces = [[]];
  for (let i = 1, depth = 0; i < tokens.length; i++) {
    const token = tokens[i];
    if ("([{".includes(token)) depth++;
    if (")]}".includes(token) && --depth < 0) break;
    if (token === "," && depth === 0) pieces.push([]);
    else pieces[pieces.length - 1].push(token);
  }
  return pieces.filter((piece) => piece.length > 0);
}
