"""A ledger in memory, for unit tests."""

import hashlib
import re
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from typing import Any

from .call import Call
from .contract import CONSTRUCTOR, Contract, execute
from .errors import ContractError, Refusal
from .lookup import ACCOUNTS, CONTRACTS
from .records import Action, Event, Transaction
from .state import first_page, in_range
from .values import dumps, format_time, parse_time, plain

# The ledger's bounds on one transaction.
MAX_ACTIONS = 256
MAX_ACTION_DEPTH = 8
MAX_WRITES = 4096
MAX_EVENTS = 4096
MAX_VALUE_BYTES = 256 << 10
MAX_SCHEDULE_NAME_BYTES = 160


@dataclass(frozen=True)
class Receipt(Transaction):
    events: list[Event]  # of all actions, depth first
    error: ContractError | None

    @property
    def code(self) -> str | None:
        """The error's code, or None if the transaction was executed."""
        return self.error.code if self.error else None


class Harness:
    """Runs transactions one at a time, all or nothing, with their notifications, inline and scheduled actions.

    It does not read ABIs, and any name may send. Its clock, now, starts at the beginning of 2030.
    """

    def __init__(self) -> None:
        self.now = datetime(2030, 1, 1, tzinfo=timezone.utc)
        self._contracts: dict[str, Contract] = {}
        self._state: dict[tuple[str, str], Any] = {}
        self._schedule: dict[tuple[str, str], dict[str, Any]] = {}
        self._transactions: dict[str, Any] = {}

    def deploy(self, owner: str, name: str, contract: Contract, args: object = None) -> Receipt:
        """Registers a contract and runs its constructor, with owner as sender."""
        self._contracts[name] = contract
        self.put(CONTRACTS, f"contract:{name}", {"name": name, "owner": owner, "version": 1})
        self._list_listeners()
        receipt = self._transact(owner, name, CONSTRUCTOR, args, deploying=True)
        if receipt.error:
            del self._contracts[name]
            self.put(CONTRACTS, f"contract:{name}", None)
            self._list_listeners()
        return receipt

    def _list_listeners(self) -> None:
        """Keeps the keys that say which contracts are notified of an action."""
        for key in self.keys(CONTRACTS, "listeners:"):
            self.put(CONTRACTS, key, None)
        for name in sorted(self._contracts):
            for shown in self._contracts[name].notifications:
                key = "listeners:" + shown.replace("/", ":", 1)
                self.put(CONTRACTS, key, [*(self.get(CONTRACTS, key) or []), name])

    def add_account(self, name: str, *roles: str) -> None:
        """Creates an account, or replaces its roles."""
        self.put(ACCOUNTS, f"account:{name}", {"roles": [{"role": role} for role in roles]})

    def put(self, contract: str, key: str, value: object) -> None:
        """Sets any contract's key, or deletes it. Use it for balances, data entries, groups and locks."""
        self._state[contract, key] = plain(value)

    def get(self, contract: str, key: str) -> Any:
        return plain(self._state.get((contract, key)))

    def keys(self, contract: str, prefix: str = "") -> list[str]:
        return sorted(key for (owner, key), value in self._state.items()
                      if owner == contract and key.startswith(prefix) and value is not None)

    def advance(self, by: timedelta) -> list[Receipt]:
        """Moves the clock on, and runs the scheduled actions that fall due, each at its time.

        Only a contract's own answer uses an action up. After any other end its receipt has the status "held", and the
        next advance tries it again.
        """
        receipts, until = [], self.now + by
        held: dict[tuple[str, str], object] = {}
        while untried := [key for key, later in self._schedule.items() if held.get(key) is not later]:
            at, (sender, name) = min((parse_time(self._schedule[key]["at"]), key) for key in untried)
            if at > until:
                break
            self.now, due = max(self.now, at), self._schedule.pop((sender, name))
            receipts.append(self._transact(sender, due["contract"], due["action"], due["args"], scheduled=True))
            if receipts[-1].status == "held":
                self._schedule[sender, name] = held[sender, name] = due
        self.now = until
        return receipts

    def call(self, sender: str, contract: str, action: str, args: object = None) -> Receipt:
        """Runs one action as a transaction."""
        return self._transact(sender, contract, action, args)

    def _transact(self, sender: str, contract: str, action: str, args: object, *,
                  deploying: bool = False, scheduled: bool = False) -> Receipt:
        explicit = Action(contract, action, plain({} if args is None else args))
        trial = _Trial(self, _hash(len(self._transactions)), deploying)
        schedule = dict(self._schedule)
        try:
            result = trial.perform(contract, sender, explicit, 0)
            receipt = Receipt(trial.id, sender, "executed", self.now, [explicit], result, trial.events, None)
        except ContractError as error:
            self._state.update(trial.before)
            self._schedule = schedule
            if scheduled and not trial.refused_by_contract:
                return Receipt(trial.id, sender, "held", self.now, [explicit], None, [], error)
            status = "failed" if isinstance(error, Refusal) else "aborted"
            receipt = Receipt(trial.id, sender, status, self.now, [explicit], None, [], error)
        self._transactions[trial.id] = plain(
            Transaction(trial.id, sender, receipt.status, self.now, [explicit], receipt.result))
        return receipt


class _Trial:
    """One transaction under way."""

    def __init__(self, harness: Harness, id: str, deploying: bool) -> None:
        self.id = id
        self.events: list[Event] = []
        self.before: dict[tuple[str, str], Any] = {}  # to undo its writes
        self.refused_by_contract = False  # and not by the ledger
        self._harness = harness
        self._deploying = deploying
        self._actions = 0
        self._rescheduled: set[tuple[str, str]] = set()

    def perform(self, receiver: str, sender: str, action: Action, depth: int) -> Any:
        contracts = self._harness._contracts
        self._actions += 1
        if receiver not in contracts:
            raise Refusal("unknown_contract", f"there is no contract {receiver!r}")
        if action.action == CONSTRUCTOR and (not self._deploying or depth > 0) and receiver == action.contract:
            raise Refusal("constructor_only", f"init runs once, when {receiver} is deployed")
        if depth > MAX_ACTION_DEPTH or self._actions > MAX_ACTIONS:
            raise Refusal("limit_exceeded", f"more than {MAX_ACTIONS} actions, or deeper than {MAX_ACTION_DEPTH}")
        message = {"id": self.id, "code": action.contract, "action": action.action, "sender": sender,
                   "args": plain(action.args), "time": format_time(self._harness.now),
                   "seed": _hash(f"{self.id}{self._actions}")}
        effects = execute(contracts[receiver], Call(receiver, message, self, {}))
        if isinstance(effects, ContractError):
            self.refused_by_contract = isinstance(effects, Refusal)
            raise effects
        if effects.get("notify") and receiver != action.contract:
            raise Refusal("invalid_effect", "a notification cannot notify")
        self._apply(receiver, effects)
        self._check(effects)
        shown = f"{action.contract}/{action.action}"
        for name in dict.fromkeys(effects.get("notify", [])):
            if name != receiver and name in contracts and shown in contracts[name].notifications:
                self.perform(name, sender, action, depth + 1)
        for inline in effects.get("inline", []):
            self.perform(inline["contract"], receiver, Action(**inline), depth + 1)
        return effects.get("result")

    def read(self, kind: str, query: Any) -> Any:
        harness = self._harness
        if kind == "get":
            return {"values": [harness.get(_check_name(each["contract"]), each["key"]) for each in query]}
        if kind == "transaction":
            return {"transaction": plain(harness._transactions.get(query))}
        owner = _check_name(query["contract"])
        values = {key: harness.get(owner, key) for key in harness.keys(owner) if in_range(query, key)}
        page = first_page(values, query["limit"], None)
        return {"items": [item._asdict() for item in page.items], "next": page.next}

    def _apply(self, receiver: str, effects: dict[str, Any]) -> None:
        state, schedule = self._harness._state, self._harness._schedule
        for key, value in effects.get("writes", {}).items():
            self.before.setdefault((receiver, key), state.get((receiver, key)))
            state[receiver, key] = value
        self.events += [Event(receiver, **event) for event in effects.get("events", [])]
        for name in effects.get("cancel", []):
            schedule.pop((receiver, name), None)
            self._rescheduled.add((receiver, name))
        for later in effects.get("schedule", []):
            schedule[receiver, later["name"]] = later
            self._rescheduled.add((receiver, later["name"]))

    def _check(self, effects: dict[str, Any]) -> None:
        """Refuses what the ledger would, once the effects have been applied."""
        events = [event["args"] for event in effects.get("events", [])]
        for value in (effects.get("result"), *effects.get("writes", {}).values(), *events):
            if len(dumps(value)) > MAX_VALUE_BYTES:
                raise Refusal("limit_exceeded", f"a value, an event or a result has at most {MAX_VALUE_BYTES} bytes")
        for _, name in self._rescheduled:
            if not 0 < len(name.encode(errors="replace")) <= MAX_SCHEDULE_NAME_BYTES or "\0" in name:
                raise Refusal("invalid_effect",
                              f"a scheduled action's name has 1 to {MAX_SCHEDULE_NAME_BYTES} bytes and no NUL")
        if len(self.before) > MAX_WRITES or len(self.events) > MAX_EVENTS or len(self._rescheduled) > MAX_ACTIONS:
            raise Refusal("limit_exceeded", f"more than {MAX_WRITES} writes, {MAX_EVENTS} events "
                                            f"or {MAX_ACTIONS} scheduled and cancelled actions")


def _check_name(contract: str) -> str:
    if not re.fullmatch("[a-z0-9][a-z0-9._-]{0,63}", contract):
        raise Refusal("invalid_key", f"{contract!r:.80} cannot be a contract's name")
    return contract


def _hash(value: object) -> str:
    return hashlib.sha256(str(value).encode()).hexdigest()
