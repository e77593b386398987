"""One action for the contract to run, and the effects that it gathers."""

import hashlib
from datetime import datetime
from typing import Any, TypeVar

from .audience import Audience, encode_audience
from .lookup import Lookups
from .state import Reader
from .values import format_time, plain, whole_numbers

RANDOM_LABEL = b"indenture-random-1"
ERASURE = "sys.erasure"

Result = TypeVar("Result")


class Call(Lookups):
    """Use it only inside the handler, from the handler's thread.

    receiver is this contract's name; code differs from it in a notification, where it names the
    contract whose action is shown. sender is an account, or the contract that sent an inline or a
    scheduled action. id is the transaction's. time is the only clock that a contract may use.

    private is set if the ABI marks this action as private, or that of a notification. Its args, and by default all
    that it writes, emits and returns, are then for the call's audience alone.
    """

    def __init__(self, receiver: str, message: dict[str, Any], reader: Reader, known: dict[str, Any]) -> None:
        super().__init__(receiver, reader, known)
        self.id: str = message["id"]
        self.code: str = message["code"]
        self.action: str = message["action"]
        self.sender: str = message["sender"]
        self.args: Any = whole_numbers(message.get("args"))
        self.time = datetime.fromisoformat(message["time"])
        self.private: bool = message.get("private", False)
        self._seed: str = message["seed"]
        self._random_blocks = 0
        self._random_unread = bytearray()
        self._events: list[dict[str, Any]] = []
        self._notify: list[str] = []
        self._inline: list[dict[str, Any]] = []
        self._cancel: list[str] = []
        self._schedule: dict[str, dict[str, Any]] = {}
        self._audiences: dict[str, object] = {}
        self._result_audience: object = None
        self._shared: list[str] = []
        self._disclose = False

    def emit(self, event: str, args: object = None) -> None:
        """Adds an event, which the ABI must describe."""
        self._events.append({"event": str(event), "args": _args(args)})

    def put_for(self, audience: Audience, key: str, value: object) -> None:
        """Puts a key that only an audience may see. It keeps that audience when it is put again."""
        encoded = encode_audience(audience)
        self.put(key, value)
        self._audiences[key] = encoded

    def emit_for(self, audience: Audience, event: str, args: object = None) -> None:
        """Adds an event that only an audience may see."""
        self._events.append({"event": str(event), "args": _args(args), "audience": encode_audience(audience)})

    def return_for(self, audience: Audience, result: Result) -> Result:
        """Gives the call's result an audience: return call.return_for(["alice"], price)."""
        self._result_audience = encode_audience(audience)
        return result

    def share(self, *names: str) -> None:
        """Adds to the audience of a private call. That sees the args, and whatever the call gives no other audience."""
        self._shared.extend(map(_name, names))

    def disclose(self) -> None:
        """Lets a private call send inline and scheduled actions that are not private, whose args everybody can read."""
        self._disclose = True

    def erase(self, key: str) -> None:
        """Has the ledger erase an own key's sealed past. It also deletes the key, unless this call puts a new value."""
        if key not in self._writes:
            self.delete(key)
        self.inline(ERASURE, "request", {"contract": self.receiver, "key": key})

    def notify(self, *names: str) -> None:
        """Shows this action, after the handler returns, to each name that is a contract and asks for it."""
        self._notify.extend(map(_name, names))

    def inline(self, contract: str, action: str, args: object = None) -> None:
        """Runs an action in this transaction, after the handler returns, with this contract as sender."""
        self._inline.append(_action(contract, action, args))

    def schedule(self, name: str, at: datetime, contract: str, action: str, args: object = None) -> None:
        """Makes an action a transaction of its own, once, at a time or later. It replaces one of that name."""
        self._schedule[str(name)] = {"name": str(name), "at": format_time(at)} | _action(contract, action, args)

    def cancel(self, name: str) -> None:
        """Drops this contract's scheduled action of that name, if there is one."""
        self._schedule.pop(str(name), None)  # the executor cancels before it schedules
        self._cancel.append(str(name))

    def random_bytes(self, count: int) -> bytes:
        """Returns the next bytes of the call's seeded stream. The seed is in the receipt, so they are no secret."""
        while len(self._random_unread) < count:
            block = RANDOM_LABEL + bytes.fromhex(self._seed) + self._random_blocks.to_bytes(8, "big")
            self._random_unread += hashlib.sha256(block).digest()
            self._random_blocks += 1
        drawn = bytes(self._random_unread[:count])
        del self._random_unread[:count]
        return drawn

    def random_below(self, bound: int) -> int:
        """Returns a number from 0 to bound-1, each as likely as the others."""
        if not 0 < bound <= 2**64:
            raise ValueError(f"random_below needs a bound from 1 to 2**64, not {bound}")
        while True:
            # The last, partial stretch of bound numbers would favour small results.
            drawn = int.from_bytes(self.random_bytes(8), "big")
            if drawn - drawn % bound + bound <= 2**64:
                return drawn % bound

    def _success(self, result: object) -> dict[str, Any]:
        # A deletion is for those who saw the value.
        audiences = {key: audience for key, audience in self._audiences.items() if self._writes[key] is not None}
        effects = {"writes": self._writes, "events": self._events, "notify": self._notify, "inline": self._inline,
                   "cancel": self._cancel, "schedule": list(self._schedule.values()), "audiences": audiences,
                   "audience": self._shared, "disclose": self._disclose}
        success: dict[str, Any] = {name: effect for name, effect in effects.items() if effect}
        if result is not None and self._result_audience is not None:
            success["result_audience"] = self._result_audience
        return success if result is None else success | {"result": plain(result)}


def _name(name: object) -> str:
    """The ledger skips a name that it does not know, so a list in its place would notify nobody."""
    if not isinstance(name, str):
        raise TypeError(f"each name is a string of its own, unlike {name!r:.64}")
    return str.__str__(name)


def _args(args: object) -> Any:
    return {} if args is None else plain(args)


def _action(contract: str, action: str, args: object) -> dict[str, Any]:
    return {"contract": str(contract), "action": str(action), "args": _args(args)}
