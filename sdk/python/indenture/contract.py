"""A contract's handlers, and how a call is run on them."""

import sys
import traceback
from collections.abc import Callable
from decimal import localcontext
from pathlib import Path
from typing import Any, TypeVar

from .call import Call
from .errors import ContractError, Fatal
from .records import Item
from .values import ARITHMETIC, dumps

CONSTRUCTOR = "init"
# One step of a migration stays well within what a transaction may do, even if each record gives several writes.
STEP_RECORDS = 200
STEP_BYTES = 512 << 10

Handler = Callable[[Call, Any], object]
SomeHandler = TypeVar("SomeHandler", bound=Handler)
SomeConverter = TypeVar("SomeConverter", bound=Callable[[Call, Item], object])


class Contract:
    """A handler takes the Call and its args. What it returns is the result; it says no by raising Refusal.

    abi is the path of abi.json. Only a Harness reads it: to check args, events and collections, and to learn what is
    private.
    """

    def __init__(self, abi: str | Path | None = None) -> None:
        self.abi = abi
        self.actions: dict[str, Handler] = {}
        self.notifications: dict[str, Handler] = {}  # by "contract/action"

    def action(self, name: str) -> Callable[[SomeHandler], SomeHandler]:
        """Decorates the handler of an action. The constructor is "init". The ABI must list each."""
        if not isinstance(name, str):
            raise TypeError('name the action: @contract.action("transfer")')
        return _registrar(self.actions, name)

    def notification(self, contract: str, action: str) -> Callable[[SomeHandler], SomeHandler]:
        """Decorates the handler of another contract's action. The ABI must list it."""
        return _registrar(self.notifications, f"{contract}/{action}")

    def migration(self, name: str, prefix: str) -> Callable[[SomeConverter], SomeConverter]:
        """Decorates what converts one Item, for an action that the ABI marks as a migration.

        The ledger runs it in steps, each a transaction, until it has had every key that begins with prefix, in order.
        """
        def register(convert: SomeConverter) -> SomeConverter:
            self.action(name)(lambda call, args: _step(call, prefix, args.get("after"), convert))
            return convert
        return register


def _step(call: Call, prefix: str, after: str | None, convert: Callable[[Call, Item], object]) -> object:
    count = size = 0
    for item in call.scan(prefix, after=after, limit=STEP_RECORDS):
        count, size = count + 1, size + len(dumps(item.value))
        convert(call, item)
        if count == STEP_RECORDS or size >= STEP_BYTES:
            return {"next": item.key, "count": count}
    return {"next": None, "count": count}


def _registrar(handlers: dict[str, Handler], name: str) -> Callable[[SomeHandler], SomeHandler]:
    def register(handler: SomeHandler) -> SomeHandler:
        if name in handlers:
            raise ValueError(f"{name} already has a handler")
        handlers[name] = handler
        return handler
    return register


def execute(contract: Contract, call: Call) -> dict[str, Any] | ContractError:
    """Runs the call's handler, and returns its effects or its error."""
    if call.code == call.receiver:
        handler = contract.actions.get(call.action)
    else:
        handler = contract.notifications.get(f"{call.code}/{call.action}")
    if handler is None:
        if call.action == CONSTRUCTOR:
            return {}
        return Fatal("unknown_action", f"{call.receiver} has no handler for {call.code}/{call.action}")
    try:
        with localcontext(ARITHMETIC):
            success = call._success(handler(call, call.args))
        return call._halted or success
    except ContractError as error:
        return call._halted or error
    except (Exception, SystemExit):
        if call._halted:
            return call._halted
        print(f"{call.action} failed in transaction {call.id}:\n{traceback.format_exc()}", file=sys.stderr, flush=True)
        # The exception's text may hold a secret or an address, and everybody can read a block.
        return Fatal("unexpected_error", f"{call.action} failed; the cause is in the contract's log")
