// The conformance suite's contract in JavaScript. It mirrors ../probe.
import { Decimal, Fatal, migration, PUBLIC, Recoverable, Refusal } from "./indenture/index.js";

/**
 * @typedef {import("./indenture/index.js").Call} Call
 * @typedef {Record<string, (call: Call, ...args: any[]) => unknown>} Steps
 */

const audience = (/** @type {any} */ names) => (names === "public" ? PUBLIC : names);

/** @type {Steps} */
const acts = {
  put: (call, key, value) => call.put(key, value),
  put_empty(call, prefix) {
    const values = { list: [], map: {}, nested: { items: [] } };
    for (const [key, value] of Object.entries(values)) call.put(prefix + key, value);
  },
  delete: (call, key) => call.delete(key),
  emit: (call, event, args) => call.emit(event, args),
  put_for: (call, names, key, value) => call.putFor(audience(names), key, value),
  emit_for: (call, names, event, args) => call.emitFor(audience(names), event, args),
  share: (call, name) => call.share(name),
  disclose: (call) => call.disclose(),
  erase: (call, key) => call.erase(key),
  say_who: (call) => call.emit("said", { what: [call.receiver, call.code, call.sender] }),
  notify: (call, names) => call.notify(...names),
  inline: (call, name, steps) => call.inline(name, "run", { steps }),
  call: (call, name, action, args) => call.inline(name, action, args),
  schedule: (call, name, delay, steps) =>
    call.schedule(name, new Date(call.time.getTime() + delay), call.receiver, "run", { steps }),
  cancel: (call, name) => call.cancel(name),
  tamper: async (call, key) => Object.assign(await call.get(key), { tampered: true }),
  swallow: (call, [name, ...args]) => Promise.resolve().then(() => acts[name](call, ...args)).catch(() => {}),
  refuse: (_, code, message) => Promise.reject(new Refusal(code, message)),
  require: async (call, key) => (await call.get(key)) ?? Promise.reject(new Refusal("absent")),
  recoverable: (_, code) => Promise.reject(new Recoverable(code, "try again")),
  fatal: (_, code) => Promise.reject(new Fatal(code, "give up")),
};

/** @type {Steps} */
const reads = {
  get: (call, key, owner) => (owner ? call.getFrom(owner, key) : call.get(key)),
  get_many: (call, keys) => call.getMany(keys),
  async page(call, range) {
    const { items, next } = await call.page(range);
    return [items.map(({ key, value }) => [key, value]), next ?? ""];
  },
  async scan(call, range, doomed) {
    const seen = [];
    for await (const { key } of call.scan(range)) {
      seen.push(key);
      if (doomed) call.delete(doomed);
    }
    return seen;
  },
  find_page: async (call, query) => (await call.findPage(query)).items.map(({ key, value }) => [key, value]),
  async find(call, query, writes = {}) {
    const seen = [];
    for await (const item of call.find(query)) {
      seen.push(item.key);
      for (const [key, value] of Object.entries(writes)) call.put(key, value);
    }
    return seen;
  },
  private: (call) => call.private,
  sees: (call, account, names) => call.sees(account, audience(names)),
  organisation: async (call, name) => [(await call.organisation(name)) ?? "", await call.organisationRoles(name)],
  has_organisation_role: (call, account, organisation, role) => call.hasOrganisationRole(account, organisation, role),
  async add(call, key, amount) {
    const total = Decimal.from((await call.get(key)) ?? 0n).add(amount);
    call.put(key, total);
    return total;
  },
  integer: (_, value) => String(typeof value === "object" ? "inexact" : BigInt(value)),
  multiply: (_, a, b) => Decimal.from(a).mul(b),
  divide: (_, a, b, places) => Decimal.from(a).div(b, places),
  async transaction(call, id) {
    const found = await call.transaction(id);
    return found && [found.id, found.sender, found.status, found.time.getTime(), found.actions, found.result];
  },
  exists: (call, name) => call.exists(name),
  roles: (call, account) => call.roles(account),
  has_role: (call, account, role) => call.hasRole(account, role),
  data: (call, account, key) => call.data(account, key),
  balance: (call, account, symbol) => call.balance(account, symbol),
  group: (call, name) => call.group(name),
  async group_item(call, group, hash) {
    const found = await call.groupItem(group, hash);
    return found && [found.sender, found.erased];
  },
  group_items: async (call, group) => (await call.groupItems(group)).map((item) => item.hash),
  async lock(call, key) {
    const found = await call.lock(key);
    return found && [found.value, found.state, found.lockValue, found.owner];
  },
  id: (call) => call.id,
  time: (call) => call.time.getTime(),
  random_bytes: (call, count) => call.randomBytes(count).toString("hex"),
  random_below: (call, bound) => call.randomBelow(bound),
};

/** @param {Call} call @param {any} args */
async function run(call, args) {
  const results = [];
  for (const [name, ...rest] of args[call.code === call.receiver ? "steps" : "notified"] ?? []) {
    if (name in reads) results.push(await reads[name](call, ...rest));
    else await acts[name](call, ...rest);
  }
  return args.result_for ? call.returnFor(audience(args.result_for), results) : results;
}

/** @type {import("./indenture/index.js").Contract} */
export const contract = {
  abi: new URL("abi.json", import.meta.url),
  actions: {
    init: run, run, ask: run, whisper: run, strict: run,
    convert: migration("old:", (call, { key, value }) => call.put(key, value + 1)),
  },
  notifications: { "probe/run": run, "probe/whisper": run, "token/issue": run },
};
