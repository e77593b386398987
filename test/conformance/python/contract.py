"""The conformance suite's contract in Python. It mirrors ../probe."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from decimal import ROUND_DOWN, Decimal
from pathlib import Path
from typing import Any, NoReturn

from indenture import PUBLIC, Audience, Call, Contract, ContractError, Fatal, Item, Recoverable, Refusal
from indenture import main, parse_decimal

contract = Contract(abi=Path(__file__).with_name("abi.json"))


@contract.action("init")
@contract.action("run")
@contract.action("ask")
@contract.action("whisper")
@contract.action("strict")
@contract.notification("probe", "run")
@contract.notification("probe", "whisper")
@contract.notification("token", "issue")
def run(call: Call, args: dict[str, Any]) -> list[object]:
    results = []
    for name, *arguments in args.get("steps" if call.code == call.receiver else "notified", []):
        if name in READS:
            results.append(READS[name](call, *arguments))
        else:
            ACTS[name](call, *arguments)
    return call.return_for(audience(args["result_for"]), results) if "result_for" in args else results


@contract.migration("convert", prefix="old:")
def convert(call: Call, item: Item) -> None:
    call.put(item.key, item.value + 1)


def audience(names: Any) -> Audience:
    return PUBLIC if names == "public" else list(names)


def find(call: Call, query: dict[str, Any], writes: dict[str, Any] | None = None) -> object:
    seen = []
    for item in call.find(**query):
        seen.append(item.key)
        for key, value in (writes or {}).items():
            call.put(key, value)
    return seen


def fail(error: ContractError) -> NoReturn:
    raise error


def swallow(call: Call, step: list[Any]) -> None:
    with suppress(Exception):
        ACTS[step[0]](call, *step[1:])


def put_empty(call: Call, prefix: str) -> None:
    for key, value in (("list", []), ("map", {}), ("nested", {"items": []})):
        call.put(prefix + key, value)


def page(call: Call, keys: dict[str, Any]) -> object:
    items, next_key = call.page(**keys)
    return [items, next_key or ""]


def scan(call: Call, keys: dict[str, Any], doomed: str = "") -> object:
    seen = []
    for item in call.scan(**keys):
        seen.append(item.key)
        if doomed:
            call.delete(doomed)
    return seen


def add(call: Call, key: str, amount: str) -> object:
    total = parse_decimal(call.get(key, "0")) + parse_decimal(amount)
    call.put(key, total)
    return total


def transaction(call: Call, id: str) -> object:
    found = call.transaction(id)
    return found and [found.id, found.sender, found.status, milliseconds(found.time), found.actions, found.result]


def group_item(call: Call, group: str, hash: str) -> object:
    found = call.group_item(group, hash)
    return found and [found.sender, found.erased]


def lock(call: Call, key: str) -> object:
    found = call.lock(key)
    return found and [found.value, found.state, found.lock_value, found.owner]


def milliseconds(time: datetime) -> int:
    return (time - datetime(1970, 1, 1, tzinfo=timezone.utc)) // timedelta(milliseconds=1)


ACTS: dict[str, Callable[..., object]] = {
    "put": Call.put,
    "put_empty": put_empty,
    "delete": Call.delete,
    "emit": Call.emit,
    "put_for": lambda call, names, key, value: call.put_for(audience(names), key, value),
    "emit_for": lambda call, names, event, args: call.emit_for(audience(names), event, args),
    "share": Call.share,
    "disclose": Call.disclose,
    "erase": Call.erase,
    "say_who": lambda call: call.emit("said", {"what": [call.receiver, call.code, call.sender]}),
    "notify": lambda call, names: call.notify(*names),
    "inline": lambda call, name, steps: call.inline(name, "run", {"steps": steps}),
    "call": Call.inline,
    "schedule": lambda call, name, delay, steps: call.schedule(
        name, call.time + timedelta(milliseconds=delay), call.receiver, "run", {"steps": steps}),
    "cancel": Call.cancel,
    "tamper": lambda call, key: call.get(key).update(tampered=True),
    "swallow": swallow,
    "refuse": lambda call, code, message="": fail(Refusal(code, message)),
    "require": lambda call, key: call.get(key) or fail(Refusal("absent")),
    "recoverable": lambda call, code: fail(Recoverable(code, "try again")),
    "fatal": lambda call, code: fail(Fatal(code, "give up")),
}

READS: dict[str, Callable[..., object]] = {
    "get": lambda call, key, owner=None: call.get(key, contract=owner),
    "get_many": lambda call, keys: call.get_many((each.get("contract"), each["key"]) for each in keys),
    "page": page,
    "scan": scan,
    "find_page": lambda call, query: call.find_page(**query).items,
    "find": find,
    "private": lambda call: call.private,
    "sees": lambda call, account, names: call.sees(account, audience(names)),
    "organisation": lambda call, account: [call.organisation(account) or "", call.organisation_roles(account)],
    "has_organisation_role": Call.has_organisation_role,
    "add": add,
    "integer": lambda call, value: f"{value:d}",
    "multiply": lambda call, a, b: parse_decimal(a) * parse_decimal(b),
    "divide": lambda call, a, b, places: (parse_decimal(a) / parse_decimal(b)).quantize(
        Decimal(1).scaleb(-places), ROUND_DOWN),
    "transaction": transaction,
    "exists": Call.exists,
    "roles": Call.roles,
    "has_role": Call.has_role,
    "data": Call.data,
    "balance": Call.balance,
    "group": Call.group,
    "group_item": group_item,
    "group_items": lambda call, group: [item.hash for item in call.group_items(group)],
    "lock": lock,
    "id": lambda call: call.id,
    "time": lambda call: milliseconds(call.time),
    "random_bytes": lambda call, count: call.random_bytes(count).hex(),
    "random_below": Call.random_below,
}

if __name__ == "__main__":
    main(contract)
