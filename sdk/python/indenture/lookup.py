"""Reads of what the ledger itself and the token contract keep."""

import re
from datetime import datetime
from decimal import Decimal
from typing import Any

from .records import Action, Group, GroupItem, Lock, Transaction
from .state import MAX_PAGE_ITEMS, State
from .values import parse_time

ACCOUNTS = "sys.accounts"
CONTRACTS = "sys.contracts"
GROUPS = "sys.groups"


class Lookups(State):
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
        grants = self.get(f"account:{account}", {}, contract=ACCOUNTS).get("roles") or []
        return [grant["role"] for grant in grants if not grant.get("until") or self.time < parse_time(grant["until"])]

    def has_role(self, account: str, role: str) -> bool:
        return role in self.roles(account)

    def data(self, account: str, key: str) -> Any:
        """Reads an entry that an account has set for itself. The account chooses the value, so check it."""
        return self.get(f"data:{account}:{key}", contract=ACCOUNTS)

    def balance(self, account: str, symbol: str) -> Decimal:
        """Returns what an account or a contract holds in the token contract."""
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
