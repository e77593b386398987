"""A ledger in memory, for unit tests."""

from datetime import datetime, timedelta, timezone
from typing import Any

from .audience import PUBLIC
from .contract import CONSTRUCTOR, Contract
from .harness_abi import Deployed
from .harness_store import Store, Stored, StoreReader
from .harness_trial import Origin, Trial
from .harness_view import EVERYBODY, Names, Receipt, View
from .lookup import ACCOUNTS, CONTRACTS, GROUPS, Lookups
from .records import Action
from .values import parse_time, plain


class Harness:
    """Runs transactions one at a time, all or nothing, with their notifications, inline and scheduled actions.

    Any name may send. A contract that has an ABI is held to it. The clock, now, starts at the beginning of 2030.
    """

    def __init__(self) -> None:
        self.now = datetime(2030, 1, 1, tzinfo=timezone.utc)
        self._store = Store()

    def deploy(self, owner: str, name: str, contract: Contract, args: object = None) -> Receipt:
        """Registers a contract and runs its constructor, with owner as sender."""
        self._install({"name": name, "owner": owner, "version": 1}, contract)
        receipt = self._transact(owner, name, CONSTRUCTOR, args, "deployment")
        if receipt.error:
            del self._store.contracts[name]
            self.put(CONTRACTS, f"contract:{name}", None)
            self._list_listeners()
        return receipt

    def upgrade(self, name: str, contract: Contract, migration: str | None = None) -> list[Receipt]:
        """Replaces a contract's code and ABI, and keeps its state.

        It then runs the action migration in steps, and returns their receipts. It stops at a step that does not
        succeed, whose status is "held".
        """
        record = self.get(CONTRACTS, f"contract:{name}")
        if not record:
            raise ValueError(f"there is no contract {name!r} to upgrade")
        self._install(record | {"version": record["version"] + 1}, contract)
        steps: list[Receipt] = []
        args: dict[str, str] = {}
        while migration:
            steps.append(self._transact(CONTRACTS, name, migration, args, "migration"))
            if (following := (steps[-1].result or {}).get("next")) is None:
                break
            args = {"after": following}
        return steps

    def _install(self, record: dict[str, Any], contract: Contract) -> None:
        self._store.contracts[record["name"]] = Deployed(contract)
        self.put(CONTRACTS, f"contract:{record['name']}", record)
        self._list_listeners()

    def _list_listeners(self) -> None:
        """Keeps the keys that say which contracts are notified of an action."""
        for key in self.keys(CONTRACTS, "listeners:"):
            self.put(CONTRACTS, key, None)
        for name in sorted(self._store.contracts):
            for shown in self._store.contracts[name].code.notifications:
                key = "listeners:" + shown.replace("/", ":", 1)
                self.put(CONTRACTS, key, [*(self.get(CONTRACTS, key) or []), name])

    def add_account(self, name: str, *roles: str) -> None:
        """Creates an account, or replaces its roles."""
        self._edit_account(name, roles=[{"role": role} for role in roles])

    def add_member(self, organisation: str, account: str, *roles: str) -> None:
        """Puts an account in an organisation, with these roles in it. It creates either if need be."""
        self._edit_account(organisation, organisation=organisation)
        self._edit_account(account, organisation=organisation, organisation_roles=[{"role": role} for role in roles])

    def add_group(self, name: str, *members: str) -> None:
        """Creates a privacy group, or replaces its members. The first is its owner."""
        self.put(GROUPS, f"group:{name}", {"name": name, "owners": members[:1], "members": members})

    def _edit_account(self, name: str, **members: object) -> None:
        self.put(ACCOUNTS, f"account:{name}", (self.get(ACCOUNTS, f"account:{name}") or {}) | members)

    def put(self, contract: str, key: str, value: object) -> None:
        """Sets any contract's key for everybody to see, or deletes it.

        Use it for balances, data entries and locks, and for old records: it checks no collection.
        """
        self._store.state[contract, key] = Stored(plain(value), EVERYBODY)

    def get(self, contract: str, key: str) -> Any:
        """Reads any key, sealed or not. seen_by shows what a reader sees."""
        return self._store.get(contract, key)

    def keys(self, contract: str, prefix: str = "") -> list[str]:
        return self._store.keys(contract, prefix)

    def seen_by(self, reader: str) -> View:
        """Returns an account's view."""
        def sees(audience: Names) -> bool:
            lookups = Lookups("", StoreReader(self._store, ""), {})
            lookups.time = self.now
            return lookups.sees(reader, PUBLIC if audience == EVERYBODY else audience)
        return View(self._store, reader, sees)

    def advance(self, by: timedelta) -> list[Receipt]:
        """Moves the clock on, and runs the scheduled actions that fall due, each at its time.

        Only a contract's own answer uses an action up. After any other end its receipt has the status "held", and the
        next advance tries it again.
        """
        receipts, until = [], self.now + by
        held: dict[tuple[str, str], object] = {}
        while untried := [key for key, later in self._store.schedule.items() if held.get(key) is not later]:
            at, (sender, name) = min((parse_time(self._store.schedule[key]["at"]), key) for key in untried)
            if at > until:
                break
            self.now, due = max(self.now, at), self._store.schedule.pop((sender, name))
            receipts.append(self._transact(sender, due["contract"], due["action"], due["args"], "schedule"))
            if receipts[-1].status == "held":
                self._store.schedule[sender, name] = held[sender, name] = due
        self.now = until
        return receipts

    def call(self, sender: str, contract: str, action: str, args: object = None) -> Receipt:
        """Runs one action as a transaction."""
        return self._transact(sender, contract, action, args, "call")

    def _transact(self, sender: str, contract: str, action: str, args: object, origin: Origin) -> Receipt:
        explicit = Action(contract, action, plain({} if args is None else args))
        return Trial(self._store, self.now, origin).run(sender, explicit)
