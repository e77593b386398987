"""What the client takes and gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NotRequired, TypedDict, TypeVar

T = TypeVar("T")

# A field, an operator such as "gt" or "not.in", and a value, which stays text whatever it holds.
Condition = tuple[str, str, object]


class Action(TypedDict):
    """One step of a transaction. With a version, any other version of the contract is refused."""

    contract: str
    action: str
    args: NotRequired[object]
    version: NotRequired[int]


@dataclass(frozen=True)
class SendOptions:
    # Lets another process, or a later one, repeat the transaction safely. The default is random.
    idempotency_key: str = ""
    # Also waits until enough validators have cosigned the block.
    irreversible: bool = False


@dataclass(frozen=True)
class Selection:
    """Picks records. order and select are written as in the API: "due.desc", "count()"."""

    where: Sequence[Condition] = ()
    order: Sequence[str] = ()
    select: Sequence[str] = ()
    # How many records one request fetches.
    page_size: int = 100


@dataclass(frozen=True)
class FeedOptions:
    """Says which messages to read. With no cursor and no from_block they start at the oldest block that is kept."""

    # That of the last message that was handled. It overrides from_block.
    cursor: str = ""
    from_block: int | None = None
    types: Sequence[str] = ()
    contracts: Sequence[str] = ()
    actions: Sequence[str] = ()
    events: Sequence[str] = ()
    accounts: Sequence[str] = ()
    # An event must have all of these.
    args: Mapping[str, str] | None = None
    irreversible: bool = False
    writes: bool = False


@dataclass(frozen=True)
class Receipt(Generic[T]):
    """What a transaction did. document is the API's whole receipt, with the actions, events and writes."""

    id: str
    status: str
    result: T
    block_num: int
    document: dict[str, Any]


def receipt_of(document: dict[str, Any]) -> Receipt[Any]:
    return Receipt(document["id"], document["status"], document.get("result"), document.get("block_num", 0), document)


class Item(TypedDict, Generic[T]):
    """An item of a collection."""

    key: str
    value: T
    block_num: int


@dataclass(frozen=True)
class Emitted(Generic[T]):
    """The args of one transaction's events. Save the message's cursor once all are handled."""

    events: list[T]
    message: dict[str, Any]
