"""What a Harness holds, and the ledger's rules on who sees it."""

import re
from dataclasses import replace
from typing import Any, NamedTuple

from .audience import GROUP_MARK
from .call import ERASURE, Call
from .contract import CONSTRUCTOR
from .errors import Refusal
from .harness_abi import Deployed, expand, read_mark
from .harness_view import EVERYBODY, Names, Parts
from .lookup import CONTRACTS, GROUPS
from .records import Action
from .state import first_page, in_range
from .values import plain

MAX_AUDIENCE_NAMES = 100
NAME = "[a-z0-9][a-z0-9._-]{0,63}"


class Stored(NamedTuple):
    value: Any
    audience: Names


ABSENT = Stored(None, EVERYBODY)


class Store:
    def __init__(self) -> None:
        self.contracts: dict[str, Deployed] = {}
        self.state: dict[tuple[str, str], Stored] = {}
        self.schedule: dict[tuple[str, str], dict[str, Any]] = {}
        self.transactions: dict[str, Parts] = {}

    def get(self, contract: str, key: str) -> Any:
        return plain(self.state.get((contract, key), ABSENT).value)

    def audience(self, contract: str, key: str) -> Names:
        return self.state.get((contract, key), ABSENT).audience

    def keys(self, contract: str, prefix: str = "") -> list[str]:
        return sorted(key for (owner, key), stored in self.state.items()
                      if owner == contract and key.startswith(prefix) and stored.value is not None)

    def audience_of_action(self, sender: str, action: Action) -> Names:
        """Returns who sees an action's args as it is sent: everybody, unless the ABI marks it as private."""
        if action.contract == ERASURE:
            return [sender]
        mark = self.contracts[action.contract].mark_of(action.action) if action.contract in self.contracts else None
        if mark is None or action.action == CONSTRUCTOR:
            return EVERYBODY
        if unless := mark.get("unless"):
            keys, of_list = list(expand(sender, action.args, [unless])), re.search(r"\{[^}]*\.", unless)
            if (keys or of_list) and all(self._is_public(action.contract, key) for key in keys):
                return EVERYBODY
        return [sender, *expand(sender, action.args, mark.get("audience", []))]

    def audience_of_notification(self, receiver: str, sender: str, shown: Names) -> Names:
        """Returns who sees one, where shown is the audience of the call that it shows."""
        if shown == EVERYBODY:
            return EVERYBODY if self.contracts[receiver].mark is None else [receiver, sender]
        return [receiver, sender, *shown]

    def audience_of_write(self, call: Call, usual: Names, key: str, value: Any) -> Names:
        """Applies the ledger's defaults to a write that has no audience of its own. usual is that of the call."""
        contract, old = self.contracts[call.receiver], self.audience(call.receiver, key)
        if old != EVERYBODY and call.sender == CONTRACTS:  # a migration
            return old
        records, always_sealed = contract.collection_of(key), contract.mark is not None
        if records and (mark := read_mark(records.private)) is not None:
            members = (value if isinstance(value, dict) else {}) | records.fields(key, value)
            if names := list(expand(call.sender, members, mark.get("audience", []))):
                return names
            always_sealed, usual = True, usual if call.private else [call.sender]
        elif records and records.private is False:
            usual = EVERYBODY
        if old != EVERYBODY:
            return old
        if self._is_public(call.receiver, key) and usual != EVERYBODY and not always_sealed:
            raise Refusal("would_disclose", f"a private call overwrites the public key {key!r:.64} without put_for")
        return usual

    def check_audience(self, contract: str, audience: Names) -> None:
        """Refuses one that the contract cannot give."""
        if audience == EVERYBODY:
            return
        if contract not in self.contracts or not self.contracts[contract].confidential:
            raise Refusal("not_confidential", f'{contract} has no ABI with the mark "private", so it keeps no secret')
        if len(set(audience)) > MAX_AUDIENCE_NAMES:
            raise Refusal("invalid_effect", f"an audience has at most {MAX_AUDIENCE_NAMES} names")
        for name in audience:
            if not (self.get(GROUPS, name) if name.startswith(GROUP_MARK) else re.fullmatch(f"{NAME}(/{NAME})?", name)):
                raise Refusal("invalid_effect", f"{name!r:.80} is no name of an audience, or of a group that exists")

    def _is_public(self, contract: str, key: str) -> bool:
        return self.get(contract, key) is not None and self.audience(contract, key) == EVERYBODY


class StoreReader:
    """Answers the reads of one contract."""

    def __init__(self, store: Store, contract: str) -> None:
        self.met_sealed = False
        self._store = store
        self._contract = contract

    def read(self, kind: str, query: Any) -> Any:
        if kind == "get":
            return {"values": [self._get(_check_name(each["contract"]), each["key"]) for each in query]}
        if kind == "transaction":  # a contract gets only what everybody sees
            found = self._store.transactions.get(query)
            shown = found and found.shown("", lambda audience: audience == EVERYBODY)
            return {"transaction": shown and plain(replace(shown, events=[], error=None))}
        owner = query["contract"]
        values = {key: self._store.get(owner, key) for key in self._store.keys(owner) if self._may_read(owner, key)}
        if kind == "range":
            _check_name(owner)
            page = first_page({key: values[key] for key in values if in_range(query, key)}, query["limit"], None)
            answer: dict[str, Any] = {"items": [item._asdict() for item in page.items], "next": page.next}
        elif owner in self._store.contracts and query["collection"] in self._store.contracts[owner].collections:
            records = self._store.contracts[owner].collections[query["collection"]]
            answer = records.find(query, values | plain(query.get("writes", {})))
        else:
            raise Refusal("invalid_find", f"{owner:.64} has no ABI with the collection {query['collection']!r:.64}")
        for item in answer["items"]:
            self._get(owner, item["key"])
        return answer

    def _get(self, owner: str, key: str) -> Any:
        if not self._may_read(owner, key):
            return None
        self.met_sealed |= self._store.audience(owner, key) != EVERYBODY
        return self._store.get(owner, key)

    def _may_read(self, owner: str, key: str) -> bool:
        """A contract reads its own keys, and those that name it or one of its groups."""
        audience = self._store.audience(owner, key)
        return owner == self._contract or audience == EVERYBODY or self._contract in audience or any(
            self._contract in (self._store.get(GROUPS, name) or {}).get("members", [])
            for name in audience if name.startswith(GROUP_MARK))


def _check_name(contract: str) -> str:
    if not re.fullmatch(NAME, contract):
        raise Refusal("invalid_key", f"{contract!r:.80} cannot be a contract's name")
    return contract
