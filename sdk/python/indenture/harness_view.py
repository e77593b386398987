"""What a transaction did in a Harness, and how much of it one reader sees."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from .errors import ContractError
from .records import Event, Transaction

if TYPE_CHECKING:
    from .harness_store import Store

# An audience as the protocol spells it: a list of names, or this.
Names = list[str] | str
EVERYBODY = "public"


@dataclass(frozen=True)
class Receipt(Transaction):
    events: list[Event]  # of all actions, depth first
    error: ContractError | None

    @property
    def code(self) -> str | None:
        """The error's code, or None if the transaction was executed."""
        return self.error.code if self.error else None


@dataclass(frozen=True)
class Parts:
    """A whole receipt with its audiences."""

    receipt: Receipt
    args: Names
    outcome: Names  # of the result or the error
    events: list[Names]

    def shown(self, reader: str, sees: Callable[[Names], bool]) -> Receipt:
        receipt = replace(self.receipt, events=[
            event for event, audience in zip(self.receipt.events, self.events) if sees(audience)])
        if not sees(self.args):
            receipt = replace(receipt, actions=[replace(receipt.actions[0], args=None)])
        if not sees(self.outcome):
            error = receipt.error
            code = error.code if error and reader == receipt.sender else "sealed"
            receipt = replace(receipt, result=None, error=error and type(error)(code, "the details are sealed"))
        return receipt


class View:
    """What one account sees of a Harness, with the roles and memberships that it has when it looks."""

    def __init__(self, store: "Store", reader: str, sees: Callable[[Names], bool]) -> None:
        self._store = store
        self._reader = reader
        self._sees = sees

    def get(self, contract: str, key: str) -> Any:
        """A key that is not for the reader is absent."""
        return self._store.get(contract, key) if self._sees(self._store.audience(contract, key)) else None

    def keys(self, contract: str, prefix: str = "") -> list[str]:
        return [key for key in self._store.keys(contract, prefix) if self.get(contract, key) is not None]

    def receipt(self, id: str) -> Receipt:
        """Leaves out what is not for the reader. A sealed error has the code "sealed", but for the sender."""
        return self._store.transactions[id].shown(self._reader, self._sees)
