"""Lets the conformance suite drive a Harness: a command a line in, an answer a line out."""

import sys
from datetime import timedelta

from contract import contract
from indenture import Harness
from indenture.values import dumps, loads, plain

ledger = Harness()
for line in sys.stdin.buffer:
    command, *arguments = loads(line)
    answer = None
    if command == "put":
        ledger.put(*arguments)
    elif command == "advance":
        ledger.advance(timedelta(milliseconds=arguments[0]))
    else:
        sender, name, action, args = arguments
        receipt = ledger.deploy(sender, name, contract, args) if action == "init" else ledger.call(*arguments)
        answer = {"id": receipt.id, "status": receipt.status, "time": receipt.time, "result": receipt.result,
                  "code": receipt.code, "events": [event.args for event in receipt.events]}
    print(dumps(plain(answer)).decode(), flush=True)
