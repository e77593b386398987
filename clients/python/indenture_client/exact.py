"""JSON in which no number loses a digit."""

import json
from collections.abc import Mapping
from datetime import date, datetime
from decimal import Decimal, InvalidOperation
from typing import Any


def parse_json(text: str | bytes) -> Any:
    """Reads JSON. A number with a fraction or an exponent becomes a Decimal."""
    return json.loads(text, parse_float=_decimal, parse_int=_integer)


# Anybody can put a number in the ledger that Python refuses to read, and it must not stop everybody's feed.
def _integer(text: str) -> int | Decimal:
    try:
        return int(text)
    except ValueError:  # thousands of digits
        return Decimal(text)


def _decimal(text: str) -> Decimal | str:
    try:
        return Decimal(text)
    except InvalidOperation:  # an exponent of 19 digits or more
        return text


def write_json(value: object) -> str:
    """Writes JSON. A Decimal becomes a number with the same digits, and a date or a time RFC 3339 text."""
    if isinstance(value, Decimal) and value.is_finite():
        return str(value)
    if isinstance(value, float) and abs(value) >= 2**53:
        raise ValueError(f"the float {value} is not exact: use an int, a Decimal or a string")
    if isinstance(value, date):
        value = time_text(value)
    if isinstance(value, Mapping):
        if not all(isinstance(name, str) for name in value):
            raise TypeError("the names of a JSON object are strings")
        return "{" + ",".join(f"{write_json(name)}:{write_json(member)}" for name, member in value.items()) + "}"
    if isinstance(value, (list, tuple)):
        return "[" + ",".join(map(write_json, value)) + "]"
    return json.dumps(value, allow_nan=False, ensure_ascii=False)


def time_text(time: date) -> str:
    if isinstance(time, datetime) and time.utcoffset() is None:
        raise ValueError(f"the time {time} has no time zone")
    return time.isoformat()
