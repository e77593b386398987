"""Reads of what the ledger itself and the token contract keep."""

import re
from datetime import datetime
from decimal import Decimal
from itertools import islice
from typing import Any

from .audience import GROUP_MARK, Audience, encode_audience
from .find import Finder
from .records import Action, Group, GroupItem, Lock, Transaction
from .state import MAX_PAGE_ITEMS
from .values import parse_time

ACCOUNTS = "sys.accounts"
CONTRACTS = "sys.contracts"
GROUPS = "sys.groups"


class Lookups(Finder):
    time: datetime

    def transaction(self, id: str) -> Transaction | None:
        """Looks up an earlier transaction."""
        found = re.fullmatch("[0-9a-fA-F]{64}", id) and self._read("transaction", id.lower()).get("transaction")
        if not found:
            return None
        actions = [Action(each["contract"], each["action"], each.get("args")) for each in found["actions"] or []]
        return Transaction(found["id"], found["sender"], found["status"], parse_time(found["time"]), actions,
                           found.get("result"))

    def exists(self, name: str) -> bool:
        """Reports whether name is an account or a contract."""
        return self.get_many([(ACCOUNTS, f"account:{name}"), (CONTRACTS, f"contract:{name}")]) != [None, None]

    def roles(self, account: str) -> list[str]:
        """Lists the roles that an account holds at the call's time."""
        return self._current(self._account(account).get("roles"))

    def has_role(self, account: str, role: str) -> bool:
        return role in self.roles(account)

    def organisation(self, account: str) -> str | None:
        """Returns the one that an account belongs to. An organisation's own account belongs to it."""
        return self._account(account).get("organisation")

    def organisation_roles(self, account: str) -> list[str]:
        """Lists an account's roles in its organisation. Each grants its own, so a role means nothing without that."""
        return self._current(self._account(account).get("organisation_roles"))

    def has_organisation_role(self, account: str, organisation: str, role: str) -> bool:
        record = self._account(account)
        return record.get("organisation") == organisation and role in self._current(record.get("organisation_roles"))

    def sees(self, account: str, audience: Audience) -> bool:
        """Reports whether the ledger would show an account what has that audience.

        A contract reads all its own keys, so ask this before a query returns one.
        """
        names = encode_audience(audience)
        if isinstance(names, str) or account in names:
            return True
        parties = self._parties(account)
        for name in names:
            group = self.group(name.removeprefix(GROUP_MARK)) if name.startswith(GROUP_MARK) else None
            if parties.intersection(group.members if group else [name]):
                return True
        return self.has_role(account, "auditor")

    def _parties(self, account: str) -> set[str]:
        """Its own name, its organisation's, its roles there, and the accounts that it controls, through others too."""
        own = self._account(account)
        accounts = [account, *own.get("controls", [])]
        for name in islice(accounts, 1, None):  # the list grows meanwhile
            accounts += [other for other in self._account(name).get("controls", []) if other not in accounts]
        if organisation := own.get("organisation"):
            accounts += [organisation, *(f"{organisation}/{role}"
                                         for role in self._current(own.get("organisation_roles")))]
        return set(accounts)

    def _account(self, name: str) -> dict[str, Any]:
        return dict(self.get(f"account:{name}", {}, contract=ACCOUNTS))

    def _current(self, grants: list[dict[str, str]] | None) -> list[str]:
        return [grant["role"] for grant in grants or []
                if not grant.get("until") or self.time < parse_time(grant["until"])]

    def data(self, account: str, key: str) -> Any:
        """Reads an entry that an account has set for itself. The account chooses the value, so check it."""
        return self.get(f"data:{account}:{key}", contract=ACCOUNTS)

    def balance(self, account: str, symbol: str) -> Decimal:
        """Returns what an account or a contract holds in the token contract.

        Of a private symbol, a contract sees only its own balance, or all if it is the creator: any other reads as zero.
        """
        return Decimal(self.get(f"balance:{symbol}:{account}", "0", contract="token"))

    def group(self, name: str) -> Group | None:
        found = self.get(f"group:{name}", contract=GROUPS)
        return Group(found["name"], found["owners"], found["members"]) if found else None

    def group_item(self, group: str, hash: str) -> GroupItem | None:
        found = self.get(f"item:{group}:{hash}", contract=GROUPS)
        return _group_item(found) if found else None

    def group_items(self, group: str) -> list[GroupItem]:
        """Lists a group's items in the order of their hashes."""
        return [_group_item(item.value) for item in self.scan(f"item:{group}:", limit=MAX_PAGE_ITEMS, contract=GROUPS)]

    def lock(self, key: str) -> Lock | None:
        found = self.get(f"lock:{key}", contract="sys.locks")
        if not found:
            return None
        return Lock(key, found.get("value"), found["state"], found.get("lock_value"), found.get("owner"))


def _group_item(record: dict[str, Any]) -> GroupItem:
    return GroupItem(record["hash"], record["sender"], parse_time(record["time"]), record.get("erased", False))
