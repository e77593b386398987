// Does what the suite asks with the TypeScript client, in Node.js or in a page.

import * as indenture from "./indenture_client/index.js";
import { Token } from "./token.js";

interface Request {
  op: string;
  url: string;
  api_key?: string;
  pem?: string;
  account?: string;
  ledger: string;
  timeout_ms?: number;
  actions: indenture.Action[];
  idempotency_key?: string;
  irreversible?: boolean;
  key: string;
  where?: indenture.Condition[];
  order?: string[];
  select?: string[];
  cursor?: string;
  count: number;
  id: string;
  reveal?: string[];
  proof: indenture.Proof;
  validators?: indenture.Trust["validators"];
  executor_keys?: indenture.Trust["executorKeys"];
}

async function take<T>(items: AsyncIterable<T>, count = Infinity): Promise<T[]> {
  const taken = [];
  for await (const item of items) if (taken.push(item) === count) break;
  return taken;
}

async function run(r: Request): Promise<unknown> {
  if (r.op === "verify") {
    const trust = { ledger: r.ledger, validators: r.validators, executorKeys: r.executor_keys };
    const { receipt, parts } = await indenture.verifyProof(r.proof, trust);
    return { id: receipt.id, args: parts.find((part) => part.kind === "args")?.value ?? receipt.actions[0].args };
  }
  const signer = r.pem ? await indenture.signerFromPEM(r.pem) : undefined;
  const client = new indenture.Client(
    { url: r.url, apiKey: r.api_key, signer, account: r.account, ledger: r.ledger, timeoutMs: r.timeout_ms });
  const token = new Token(client), { where, order, select } = r;
  switch (r.op) {
  case "send":
    return (await client.send(r.actions, { idempotencyKey: r.idempotency_key, irreversible: r.irreversible })).id;
  case "dry_run":
    return (await client.dryRun(r.actions)).status;
  case "state":
    return await client.state(r.actions[0].contract, r.key) ?? null;
  case "collection":
    return take(client.collection("token", "balances", { where, order, select, pageSize: 2 }));
  case "proof":
    return client.proof(r.id, { reveal: r.reveal, irreversible: r.irreversible });
  case "events":
    return (await take(token.balanceEvents({ cursor: r.cursor, args: { symbol: r.key } }), r.count))
      .map(({ events, message }) => ({ balance: events[0].balance, cursor: message.cursor }));
  default: {
    const misspelled = { idempotency_key: "k" } as indenture.SendOptions;
    if (await token.create({ symbol: r.key, decimals: 2 }, misspelled).catch(() => false)) return "option ignored";
    await token.create({ symbol: r.key, decimals: 2 });
    await token.issue({ symbol: r.key, to: "admin", amount: "7.25" });
    const balance: string = await token.balance({ symbol: r.key });
    return [balance, (await take(token.balancesRecords({ where: [["symbol", "eq", r.key]] })))[0].value];
  }
  }
}

export async function answer(line: string): Promise<string> {
  try {
    return indenture.stringifyJSON({ ok: await run(indenture.parseJSON(line) as Request) });
  } catch (error) {
    const { name, code, message, idempotencyKey } = error as indenture.LedgerError & indenture.OutcomeUnknown;
    return JSON.stringify({ error: name, code, message, idempotency_key: idempotencyKey });
  }
}
