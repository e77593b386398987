"""Lets the conformance suite drive a Harness: a command a line in, an answer a line out."""

import sys
from collections.abc import Callable
from datetime import timedelta

from contract import contract
from indenture import Harness, Receipt
from indenture.values import dumps, loads, plain

ledger = Harness()


def outcome(receipt: Receipt) -> object:
    return {"id": receipt.id, "status": receipt.status, "time": receipt.time, "args": receipt.actions[0].args,
            "result": receipt.result, "code": receipt.code, "events": [event.args for event in receipt.events]}


def call(sender: str, name: str, action: str, args: object) -> object:
    if action == "init":
        return outcome(ledger.deploy(sender, name, contract, args))
    return outcome(ledger.call(sender, name, action, args))


def upgrade(abi: str) -> object:
    contract.abi = abi
    return list(map(outcome, ledger.upgrade("probe", contract, "convert")))


COMMANDS: dict[str, Callable[..., object]] = {
    "put": ledger.put,
    "add_member": ledger.add_member,
    "advance": lambda milliseconds: len(ledger.advance(timedelta(milliseconds=milliseconds))),
    "call": call,
    "upgrade": upgrade,
    "keys": lambda reader, name, prefix: ledger.seen_by(reader).keys(name, prefix),
    "receipt": lambda reader, id: outcome(ledger.seen_by(reader).receipt(id)),
}

for line in sys.stdin.buffer:
    command, *arguments = loads(line)
    print(dumps(plain(COMMANDS[command](*arguments))).decode(), flush=True)
