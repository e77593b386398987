"""What a contract reads from the ledger."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple


class Item(NamedTuple):
    key: str
    value: Any


class Page(NamedTuple):
    """Unless next is None, pass it as after. A page may be short, or empty, and still have a successor."""

    items: list[Item]
    next: str | None


@dataclass(frozen=True)
class Action:
    contract: str
    action: str
    args: Any


@dataclass(frozen=True)
class Event:
    contract: str
    event: str
    args: Any


@dataclass(frozen=True)
class Transaction:
    id: str
    sender: str
    status: str  # "executed", "failed" or "aborted"
    time: datetime
    actions: list[Action]
    result: Any


@dataclass(frozen=True)
class Group:
    """A privacy group. Contracts never see its payloads."""

    name: str
    owners: list[str]
    members: list[str]


@dataclass(frozen=True)
class GroupItem:
    """The ledger's record of a payload that was shared in a group."""

    hash: str
    sender: str
    time: datetime
    erased: bool  # the payload is gone


@dataclass(frozen=True)
class Lock:
    """A key of the two-phase commit store."""

    key: str
    value: Any
    state: str  # "LOCKED" or "UNLOCKED"
    lock_value: Any
    owner: str | None
