"""One transaction under way in a Harness."""

import hashlib
from datetime import datetime
from typing import Any, Literal, NamedTuple

from .call import ERASURE, Call
from .contract import CONSTRUCTOR, execute
from .errors import ContractError, Refusal
from .harness_store import ABSENT, Store, Stored, StoreReader
from .harness_view import EVERYBODY, Names, Parts, Receipt
from .records import Action, Event
from .values import dumps, format_time, plain

# The ledger's bounds on one transaction.
MAX_ACTIONS = 256
MAX_ACTION_DEPTH = 8
MAX_WRITES = 4096
MAX_EVENTS = 4096
MAX_VALUE_BYTES = 256 << 10
MAX_SCHEDULE_NAME_BYTES = 160

Origin = Literal["call", "deployment", "schedule", "migration"]


class Step(NamedTuple):
    """An action as one contract receives it."""

    action: Action
    receiver: str
    sender: str
    audience: Names
    depth: int


class Trial:
    def __init__(self, store: Store, now: datetime, origin: Origin) -> None:
        self._store = store
        self._now = now
        self._origin = origin
        self._id = _hash(len(store.transactions))
        self._events: list[tuple[Event, Names]] = []
        self._before: dict[tuple[str, str], Stored] = {}  # to undo its writes
        self._refused_by_contract = False  # and not by the ledger
        self._actions = 0
        self._rescheduled: set[tuple[str, str]] = set()
        self._sealed = False  # it has met something that has an audience, so an error is for the last sender alone
        self._last_sender = ""

    def run(self, sender: str, explicit: Action) -> Receipt:
        """Runs a transaction, all or nothing."""
        store, schedule = self._store, dict(self._store.schedule)
        step = self._step(sender, explicit, 0)
        try:
            effects, audience = self._perform(step)
            if self._origin == "migration":
                _check_step(explicit.args, effects)
            self._check_records()
            receipt = Receipt(self._id, sender, "executed", self._now, [explicit], effects.get("result"),
                              [event for event, _ in self._events], None)
            parts = Parts(receipt, audience, effects.get("result_audience", audience),
                          [names for _, names in self._events])
        except ContractError as error:
            store.state.update(self._before)
            store.schedule = schedule
            if self._origin == "migration" or self._origin == "schedule" and not self._refused_by_contract:
                return Receipt(self._id, sender, "held", self._now, [explicit], None, [], error)
            status = "failed" if isinstance(error, Refusal) else "aborted"
            for_sender = status == "aborted" or error.code in ("would_disclose", "not_confidential")
            parts = Parts(Receipt(self._id, sender, status, self._now, [explicit], None, [], error),
                          EVERYBODY if step.audience == EVERYBODY else [sender],
                          [sender if for_sender else self._last_sender] if self._sealed else EVERYBODY, [])
        store.transactions[self._id] = parts
        return parts.receipt

    def _step(self, sender: str, action: Action, depth: int) -> Step:
        return Step(action, action.contract, sender, self._store.audience_of_action(sender, action), depth)

    def _perform(self, step: Step) -> tuple[dict[str, Any], Names]:
        """Returns the call's effects once all that follows from it has run, and the call's audience."""
        action, receiver, sender, audience, depth = step
        self._actions += 1
        self._sealed, self._last_sender = self._sealed or audience != EVERYBODY, sender
        if receiver == ERASURE:  # a harness keeps no past values
            self._store.check_audience(sender, audience)
            return {}, audience
        self._admit(step)
        contracts, reader = self._store.contracts, StoreReader(self._store, receiver)
        message = {"id": self._id, "code": action.contract, "action": action.action, "sender": sender,
                   "args": plain(action.args), "time": format_time(self._now), "private": audience != EVERYBODY,
                   "seed": _hash(f"{self._id}{self._actions}")}
        call = Call(receiver, message, reader, {})
        effects = execute(contracts[receiver].code, call)
        self._sealed |= reader.met_sealed
        if isinstance(effects, ContractError):
            self._refused_by_contract = isinstance(effects, Refusal)
            if not self._refused_by_contract and contracts[receiver].confidential:
                raise type(effects)("contract_error", f"the ledger would only log {effects}")
            raise effects
        if effects.get("notify") and receiver != action.contract:
            raise Refusal("invalid_effect", "a notification cannot notify")
        if call.private:
            audience = [*audience, *effects.get("audience", [])]
        self._apply(call, audience, effects)
        self._check(effects)
        contracts[receiver].check_effects(action.action if receiver == action.contract else None, effects)
        self._check_disclosure(call, effects)
        shown = f"{action.contract}/{action.action}"
        for name in dict.fromkeys(effects.get("notify", [])):
            if name != receiver and name in contracts and shown in contracts[name].code.notifications:
                notified = self._store.audience_of_notification(name, sender, audience)
                self._perform(Step(action, name, sender, notified, depth + 1))
        for inline in effects.get("inline", []):
            self._perform(self._step(receiver, Action(**inline), depth + 1))
        return effects, audience

    def _admit(self, step: Step) -> None:
        action, receiver, _, audience, depth = step
        if receiver not in self._store.contracts:
            raise Refusal("unknown_contract", f"there is no contract {receiver!r}")
        if depth > MAX_ACTION_DEPTH or self._actions > MAX_ACTIONS:
            raise Refusal("limit_exceeded", f"more than {MAX_ACTIONS} actions, or deeper than {MAX_ACTION_DEPTH}")
        if receiver != action.contract:
            self._store.check_audience(receiver, audience)
        elif action.action == CONSTRUCTOR and (self._origin != "deployment" or depth > 0):
            raise Refusal("constructor_only", f"init runs once, when {receiver} is deployed")
        else:
            self._store.contracts[receiver].check_call(action.action, action.args, self._origin == "migration")

    def _apply(self, call: Call, of_call: Names, effects: dict[str, Any]) -> None:
        """Gives each effect that has no audience its default."""
        store, receiver = self._store, call.receiver
        given = [of_call, effects.get("result_audience", of_call)]
        for key, value in sorted(effects.get("writes", {}).items()):
            audience = EVERYBODY if value is None else effects.get("audiences", {}).get(key)
            given.append(store.audience_of_write(call, of_call, key, value) if audience is None else audience)
            self._before.setdefault((receiver, key), store.state.get((receiver, key), ABSENT))
            store.state[receiver, key] = Stored(value, given[-1])
        for event in effects.get("events", []):
            given.append(event.get("audience", of_call))
            self._events.append((Event(receiver, event["event"], event["args"]), given[-1]))
        for name in effects.get("cancel", []):
            store.schedule.pop((receiver, name), None)
            self._rescheduled.add((receiver, name))
        for later in effects.get("schedule", []):
            store.schedule[receiver, later["name"]] = later
            self._rescheduled.add((receiver, later["name"]))
        for audience in given:
            self._sealed |= audience != EVERYBODY
            store.check_audience(receiver, audience)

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
        if len(self._before) > MAX_WRITES or len(self._events) > MAX_EVENTS or len(self._rescheduled) > MAX_ACTIONS:
            raise Refusal("limit_exceeded", f"more than {MAX_WRITES} writes, {MAX_EVENTS} events "
                                            f"or {MAX_ACTIONS} scheduled and cancelled actions")

    def _check_disclosure(self, call: Call, effects: dict[str, Any]) -> None:
        """Refuses a private call that would publish the args of another action."""
        if not call.private and "audience" in effects:
            raise Refusal("invalid_effect", "only a private call has an audience to add to")
        for sent in effects.get("inline", []) + effects.get("schedule", []):
            action = Action(sent["contract"], sent["action"], sent["args"])
            if call.private and "disclose" not in effects and \
                    self._store.audience_of_action(call.receiver, action) == EVERYBODY:
                raise Refusal("would_disclose", f"a private call sends {action.contract}/{action.action}, "
                                                "which is public, without disclose")

    def _check_records(self) -> None:
        """Refuses a write that does not fit its collection. Only a key's last value counts."""
        for contract, key in sorted(self._before):
            records, value = self._store.contracts[contract].collection_of(key), self._store.get(contract, key)
            if records and value is not None:
                records.check(key, value)


def _check_step(args: Any, effects: dict[str, Any]) -> None:
    """Refuses a step of a migration that does not say how to go on, or does what none may."""
    result = effects.get("result")
    following = result.get("next") if isinstance(result, dict) else False
    if following is not None and (not isinstance(following, str) or following == args.get("after", "")):
        raise Refusal("invalid_effect", 'a migration returns {"next", "count"}, where next is null or a new cursor')
    if "inline" in effects or "notify" in effects:
        raise Refusal("invalid_effect", "a migration sends no inline action and no notification")


def _hash(value: object) -> str:
    return hashlib.sha256(str(value).encode()).hexdigest()
