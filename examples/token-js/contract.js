// The token contract's create, issue and transfer, with the same keys, events and refusals.
import { Decimal, Refusal } from "./indenture/index.js";

/** @typedef {import("./indenture/index.js").Call} Call */

const SUPPLY_BOUND = 10n ** 38n;

/** @type {import("./indenture/index.js").Contract} */
export const contract = {
  abi: new URL("abi.json", import.meta.url),
  actions: {
    async create(call, { symbol, decimals }) {
      const taken = await call.get(`symbol:${symbol.toUpperCase()}`);
      if (taken) throw new Refusal("symbol_exists", `the symbol ${taken} already exists`);
      call.put(`symbol:${symbol.toUpperCase()}`, symbol);
      call.put(`token:${symbol}`, { v: 1, creator: call.sender, decimals });
      call.put(`supply:${symbol}`, "0");
    },

    async issue(call, args) {
      const { to, symbol } = args, { creator, amount } = await check(call, args);
      if (call.sender !== creator) {
        throw new Refusal("not_creator", `only ${creator}, who created ${symbol}, can issue it`);
      }
      const supply = amount.add(await call.get(`supply:${symbol}`));
      if (supply.cmp(SUPPLY_BOUND) >= 0) {
        throw new Refusal("supply_too_large", `the supply of ${symbol} must stay below 10^38`);
      }
      call.put(`supply:${symbol}`, supply);
      await credit(call, symbol, to, amount);
      call.notify(to);
    },

    async transfer(call, args) {
      const { to, symbol } = args, { amount } = await check(call, args);
      const held = Decimal.from((await call.get(`balance:${symbol}:${call.sender}`)) ?? 0n), left = held.sub(amount);
      if (left.sign() < 0) {
        throw new Refusal("insufficient_funds", `${call.sender} holds ${held} ${symbol}, less than ${amount}`);
      }
      if (to !== call.sender) {
        setBalance(call, symbol, call.sender, left);
        await credit(call, symbol, to, amount);
      }
      call.notify(to);
    },
  },
};

/** @param {Call} call @param {{symbol: string, amount: string}} args */
async function check(call, args) {
  const token = await call.get(`token:${args.symbol}`), amount = Decimal.from(args.amount);
  if (!token) throw new Refusal("unknown_symbol", `there is no token ${args.symbol}`);
  if (amount.sign() <= 0 || amount.places > token.decimals) {
    throw new Refusal("invalid_amount", `the amount must be above zero, with at most ${token.decimals} decimals`);
  }
  return { creator: token.creator, amount };
}

/** @param {Call} call @param {string} symbol @param {string} account @param {Decimal} amount */
async function credit(call, symbol, account, amount) {
  await checkRecipient(call, account);
  setBalance(call, symbol, account, amount.add((await call.get(`balance:${symbol}:${account}`)) ?? 0n));
}

/**
 * Refuses a payment that nobody would learn of. An account is marked, so that the next needs no round trip.
 * @param {Call} call @param {string} name
 */
async function checkRecipient(call, name) {
  if (await call.get(`recipient:${name}`)) return;
  if (name === "sys") throw new Refusal("not_payable", "sys is the ledger's own account, and never spends");
  const [account, record, listeners] = await call.getMany([
    { contract: "sys.accounts", key: `account:${name}` },
    { contract: "sys.contracts", key: `contract:${name}` },
    { contract: "sys.contracts", key: `listeners:${call.receiver}:${call.action}` },
  ]);
  if (account) {
    call.put(`recipient:${name}`, true);
  } else if (!record) {
    throw new Refusal("unknown_account", `there is no account or contract ${name}`);
  } else if (!listeners?.includes(name)) {
    throw new Refusal("not_payable", `${name} does not ask to be notified of ${call.receiver}/${call.action}`);
  }
}

/** @param {Call} call @param {string} symbol @param {string} account @param {Decimal} balance */
function setBalance(call, symbol, account, balance) {
  call.put(`balance:${symbol}:${account}`, balance);
  call.emit("balance", { account, symbol, balance });
}
