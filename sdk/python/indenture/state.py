"""A call's view of the ledger's keys, with its own writes laid over them."""

from collections.abc import Iterable, Iterator
from typing import Any, NoReturn, Protocol

from .errors import ContractError, Refusal
from .records import Item, Page
from .values import plain

MAX_KEY_BYTES = 512
DEFAULT_PAGE_ITEMS = 100
MAX_PAGE_ITEMS = 1000


class Reader(Protocol):
    def read(self, kind: str, query: Any) -> Any:
        """Answers one of the protocol's reads. It does not know the current call's writes."""


def in_range(keys: dict[str, Any], key: str) -> bool:
    # Python orders strings by code point, which is the order of their UTF-8 bytes.
    return bool(key.startswith(keys["prefix"]) and key >= keys["start"] and key > keys["after"]
                and (not keys["end"] or key < keys["end"]))


def first_page(values: dict[str, Any], limit: int, next_key: str | None) -> Page:
    items = [Item(key, values[key]) for key in sorted(values) if values[key] is not None]
    return Page(items[:limit], items[limit - 1].key if len(items) > limit else next_key)


class State:
    """Every value that is read is a copy: changing it changes nothing until it is put."""

    def __init__(self, receiver: str, reader: Reader, known: dict[str, Any]) -> None:
        self.receiver = receiver
        self._reader = reader
        self._known = known  # own keys that need no round trip
        self._used: set[str] = set()
        self._writes: dict[str, Any] = {}
        self._halted: ContractError | None = None

    def get(self, key: str, default: Any = None, *, contract: str | None = None) -> Any:
        """Reads a key of this contract, or of another."""
        value = self._local(key) if self._is_local(contract, key) else self.get_many([(contract, key)])[0]
        return default if value is None else value

    def get_many(self, keys: Iterable[str | tuple[str | None, str]]) -> list[Any]:
        """Reads own keys and (contract, key) pairs in at most one round trip. An absent one is None."""
        if isinstance(keys, str):
            raise TypeError("get_many takes a list of keys, and would read each letter of a string")
        values: list[Any] = []
        missing = {}
        for wanted in keys:
            contract, key = wanted if isinstance(wanted, tuple) else (None, wanted)
            if self._is_local(contract, key):
                values.append(self._local(key))
            else:
                missing[len(values)] = {"contract": contract or self.receiver, "key": self._check_key(key)}
                values.append(None)
        if missing:
            for position, value in zip(missing, self._read("get", list(missing.values()))["values"], strict=True):
                values[position] = value
        return values

    def page(self, prefix: str = "", *, start: str = "", end: str = "", after: str | None = None,
             limit: int = DEFAULT_PAGE_ITEMS, contract: str | None = None) -> Page:
        """Reads one page of a range, in the order of UTF-8 bytes. start is included; end and after are not."""
        limit = self._page_size(limit)
        bounds = {"prefix": prefix, "start": start, "end": end, "after": after}
        keys: dict[str, Any] = {name: self._check_key(bound) if bound else "" for name, bound in bounds.items()}
        answer = self._read("range", keys | {"contract": contract or self.receiver, "limit": limit})
        values, next_key = {item["key"]: item["value"] for item in answer["items"] or []}, answer.get("next")
        if self._owns(contract):
            for key, value in self._writes.items():
                if in_range(keys, key) and (not next_key or key <= next_key):
                    values[key] = plain(value)
        return first_page(values, limit, next_key or None)

    def scan(self, prefix: str = "", *, start: str = "", end: str = "", after: str | None = None,
             limit: int = DEFAULT_PAGE_ITEMS, contract: str | None = None) -> Iterator[Item]:
        """Yields a whole range, in pages of limit. A loop that stops early conflicts less with a small one."""
        while True:
            items, after = self.page(prefix, start=start, end=end, after=after, limit=limit, contract=contract)
            for key, value in items:
                if key in self._writes and self._owns(contract):  # the loop's body may have changed it
                    value = plain(self._writes[key])
                if value is not None:
                    yield Item(key, value)
            if after is None:
                return

    def put(self, key: str, value: object) -> None:
        """Sets an own key to JSON values, Decimals, datetimes and dataclasses. None deletes."""
        self._writes[self._check_key(key)] = plain(value)

    def delete(self, key: str) -> None:
        self.put(key, None)

    def _page_size(self, limit: int) -> int:
        if type(limit) is not int or not 1 <= limit <= MAX_PAGE_ITEMS:
            self._halt(Refusal("invalid_range", f"a page has 1 to {MAX_PAGE_ITEMS} items, not {limit}"))
        return limit

    def _owns(self, contract: str | None) -> bool:
        return not contract or contract == self.receiver

    def _is_local(self, contract: str | None, key: str) -> bool:
        return (key in self._known or key in self._writes) and self._owns(contract)

    def _local(self, key: str) -> Any:
        if key in self._writes:
            return plain(self._writes[key])
        self._used.add(key)
        return plain(self._known[key])

    def _read(self, kind: str, query: Any) -> Any:
        try:
            return self._reader.read(kind, query)
        except ContractError as cause:
            self._halt(cause)

    def _check_key(self, key: str) -> str:
        """Refuses rather than fails, since a key is usually made from a caller's args."""
        try:
            if isinstance(key, str) and 0 < len(key.encode()) <= MAX_KEY_BYTES and "\0" not in key:
                return key
        except UnicodeEncodeError:
            pass
        self._halt(Refusal("invalid_key", f"a key is 1 to {MAX_KEY_BYTES} bytes of UTF-8 without NUL, "
                                          f"unlike {key!r:.64}"))

    def _halt(self, cause: ContractError) -> NoReturn:
        """The first cause decides how the call ends, even if the handler catches it."""
        self._halted = self._halted or cause
        raise cause
