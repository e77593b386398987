"""Does what the suite asks with the Python client."""

import itertools
import sys

import indenture_client as indenture
from token_contract import Token


def run(r):
    if r["op"] == "verify":
        proved = indenture.verify_proof(r["proof"], r["ledger"], r.get("validators", []), r.get("executor_keys", []))
        revealed = [part["value"] for part in proved.parts if part["kind"] == "args"]
        return {"id": proved.receipt["id"], "args": (revealed or [proved.receipt["actions"][0]["args"]])[0]}
    client = indenture.Client(
        r["url"], r.get("api_key", ""), signer=indenture.signer_from_pem(r["pem"]) if "pem" in r else None,
        account=r.get("account", ""), ledger=r["ledger"], timeout=r.get("timeout_ms", 120_000) / 1000)
    token = Token(client)
    match r["op"]:
        case "send":
            options = indenture.SendOptions(r.get("idempotency_key", ""), r.get("irreversible", False))
            return client.send(r["actions"], options).id
        case "dry_run":
            return client.dry_run(r["actions"]).status
        case "state":
            return client.state(r["actions"][0]["contract"], r["key"])
        case "collection":
            selection = indenture.Selection(r.get("where", []), r.get("order", []), r.get("select", []), page_size=2)
            return list(client.collection("token", "balances", selection))
        case "proof":
            return client.proof(r["id"], r.get("reveal", []), r.get("irreversible", False))
        case "events":
            events = token.balance_events(indenture.FeedOptions(r.get("cursor", ""), args={"symbol": r["key"]}))
            return [{"balance": emitted.events[0]["balance"], "cursor": emitted.message["cursor"]}
                    for emitted in itertools.islice(events, r["count"])]
    token.create({"symbol": r["key"], "decimals": 2})
    token.issue({"symbol": r["key"], "to": "admin", "amount": "7.25"})
    records = token.balances_records(indenture.Selection([("symbol", "eq", r["key"])]))
    return [token.balance({"symbol": r["key"]}), next(records)["value"]]


for line in sys.stdin.buffer:
    try:
        answer = {"ok": run(indenture.parse_json(line))}
    except Exception as error:
        answer = {"error": type(error).__name__, "code": getattr(error, "code", ""), "message": repr(error),
                  "idempotency_key": getattr(error, "idempotency_key", "")}
    print(indenture.write_json(answer), flush=True)
