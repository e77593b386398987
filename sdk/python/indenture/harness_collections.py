"""A collection in a Harness: which records fit it, and the order of its indexes."""

import operator
import re
from decimal import Decimal
from typing import Any

from .errors import Refusal
from .values import Number, parse_time

# The ledger's bounds on a field.
MAX_INDEXED_TEXT_BYTES = 256
MAX_FIELD_DIGITS = 100  # on each side of the point

# A field's rank is a string that sorts as the field does. This one is that of null, which comes last.
NULL_RANK = "\x02"
NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]{1,9})?")
BOUNDS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}


class Collection:
    def __init__(self, declared: dict[str, Any]) -> None:
        self.prefix: str = declared["prefix"]
        self.private = declared.get("private")
        self._types: dict[str, str] = declared["fields"]
        self._indexes: list[list[str]] = declared.get("indexes", [])
        self._key: list[str] = declared.get("key", [])
        self._value = declared.get("value")

    def fields(self, key: str, value: Any) -> dict[str, Any]:
        """Returns a record's fields by name. One whose place the record lacks is left out."""
        parts = dict(zip(self._key, key[len(self.prefix):].split(":", len(self._key) - 1)))
        fields: dict[str, Any] = {}
        for name, kind in self._types.items():
            if name in parts:
                whole = kind == "integer" and NUMBER.fullmatch(parts[name])
                fields[name] = Number(parts[name]) if whole else parts[name]
            elif name == self._value:
                fields[name] = value
            elif name not in self._key and isinstance(value, dict):
                fields[name] = value.get(name)
        return fields

    def check(self, key: str, value: Any) -> None:
        """Refuses a record that does not fit."""
        fields = self.fields(key, value)
        for name, kind in self._types.items():
            if name not in fields or self._rank_stored(name, fields[name]) is None:
                raise Refusal("invalid_record", f"{key!r:.64}: the field {name} is not of the type {kind}")

    def find(self, query: dict[str, Any], records: dict[str, Any]) -> dict[str, Any]:
        """Answers a query from all of the collection's records."""
        index, equal = query["index"], query.get("equal", [])
        given = BOUNDS.keys() & query.keys()
        if index not in self._indexes:
            raise Refusal("invalid_find", f"{query['collection']} has no index {index}")
        if len(equal) + bool(given) > len(index):
            raise Refusal("invalid_find", "the index has fewer fields than the query")
        if {"gt", "gte"} <= given or {"lt", "lte"} <= given:
            raise Refusal("invalid_find", "a query has at most one lower and one upper bound")
        wanted = "".join(map(self._rank_wanted, index, equal))
        bounds = {name: self._rank_wanted(index[len(equal)], query[name]) for name in given}
        try:
            after = bytes.fromhex(query.get("after", "")).decode()
        except ValueError:
            raise Refusal("invalid_find", "after is not the next of an earlier page") from None
        descending, found = query.get("descending", False), {}
        for key, value in records.items():
            if value is None or not key.startswith(self.prefix):
                continue
            fields = self.fields(key, value)
            ranks = [self._rank_stored(name, fields.get(name)) or NULL_RANK for name in index]
            position = "".join(ranks) + key
            within = all(ranks[len(equal)] != NULL_RANK and BOUNDS[name](ranks[len(equal)], bound)
                         for name, bound in bounds.items())
            is_new = not after or (position < after if descending else position > after)
            if within and is_new and position.startswith(wanted):
                found[position] = {"key": key, "value": value}
        positions, limit = sorted(found, reverse=descending), query["limit"]
        return {"items": [found[position] for position in positions[:limit]],
                "next": positions[limit - 1].encode().hex() if len(positions) > limit else None}

    def _rank_wanted(self, field: str, value: Any) -> str:
        if rank := self._rank(field, value):
            return rank
        raise Refusal("invalid_find", f"the value for {field} is not of the type {self._types[field]}")

    def _rank_stored(self, field: str, value: Any) -> str | None:
        """A record's text is bounded if it is in an index."""
        is_long = isinstance(value, str) and len(value.encode(errors="replace")) > MAX_INDEXED_TEXT_BYTES
        if is_long and self._types[field] == "text" and any(field in index for index in self._indexes):
            return None
        return self._rank(field, value)

    def _rank(self, field: str, value: Any) -> str | None:
        """Returns None for a value that does not fit the field."""
        kind, is_number, rank = self._types[field], type(value) in (int, Number), None
        if value is None:
            return NULL_RANK
        if kind == "text" and isinstance(value, str) and "\0" not in value:
            rank = value
        elif kind == "decimal" and (is_number or isinstance(value, str) and NUMBER.fullmatch(value)):
            rank = _rank_number(Decimal(value))
        elif kind == "integer" and is_number and -2**63 <= value < 2**63 and value == int(value):
            rank = _rank_number(Decimal(value))
        elif kind == "time" and isinstance(value, str):
            rank = _rank_time(value + "T00:00:00Z" if len(value) == len("2030-01-02") else value)
        elif kind == "boolean" and isinstance(value, bool):
            rank = str(value)
        return None if rank is None else f"\x01{rank}\0"


def _rank_number(number: Decimal) -> str | None:
    """Makes a number positive and whole, and pads it."""
    if number and not -MAX_FIELD_DIGITS <= number.adjusted() < MAX_FIELD_DIGITS:
        return None
    numerator, denominator = number.as_integer_ratio() if number else (0, 1)
    units, rest = divmod(numerator * 10**MAX_FIELD_DIGITS, denominator)
    return None if rest else str(units + 10**(2 * MAX_FIELD_DIGITS)).zfill(2 * MAX_FIELD_DIGITS + 1)


def _rank_time(text: str) -> str | None:
    try:
        return None if re.search(r"[+-]\d\d:[6-9]\d$", text) else parse_time(text).isoformat(timespec="microseconds")
    except Refusal:
        return None
