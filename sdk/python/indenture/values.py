"""JSON in which no number passes through a float, and the ledger's decimals and times."""

import dataclasses
import json
import re
from datetime import datetime, timezone
from decimal import Context, Decimal
from typing import Any

from .errors import Refusal

MAX_DECIMAL_CHARACTERS = 256
# Admits any 256-bit number, and keeps a short one such as 1e400 from swelling.
MAX_WHOLE_DIGITS = 78
# Python refuses to convert a longer int, because the cost grows with the square of its length.
MAX_INT_DIGITS = 4300
# Python's default of 28 digits would round large amounts. This holds any product of two decimals.
ARITHMETIC = Context(prec=4 * MAX_DECIMAL_CHARACTERS)

_DECIMAL = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)")
_TIME = re.compile(r"\d{4}-\d\d-\d\d[Tt]\d\d:\d\d:\d\d(\.\d+)?([Zz]|[+-]\d\d:\d\d)", re.ASCII)


class Number(Decimal):
    """A JSON number that is not an int. It is written back as a number, a plain Decimal as a string."""


def parse_decimal(text: object) -> Decimal:
    """Reads a string such as "-12.50" or a JSON number, and refuses anything else as invalid_args."""
    if (type(text) is int or type(text) is Number) and abs(Decimal(text).adjusted()) <= MAX_DECIMAL_CHARACTERS:
        text = format(Decimal(text), "f")
    if not isinstance(text, str) or len(text) > MAX_DECIMAL_CHARACTERS or not _DECIMAL.fullmatch(text):
        raise Refusal("invalid_args", f'{_shown(text)} is not a decimal such as "12.5", '
                                      f"of at most {MAX_DECIMAL_CHARACTERS} characters")
    return Decimal(text)


def _shown(value: object) -> str:
    """Python's own words for an object may hold its address, which must not reach a receipt."""
    return f"{value!r:.64}" if isinstance(value, str) else f"a value of type {type(value).__name__}"


def whole_numbers(value: Any) -> Any:
    """Makes each whole number an int. To JSON Schema 2.0 and 2e0 are integers, so an ABI admits them as such."""
    if type(value) is dict:
        return {name: member if type(member) is str else whole_numbers(member) for name, member in value.items()}
    if type(value) is list:
        return list(map(whole_numbers, value))
    if type(value) is Number and (not value or value.adjusted() < MAX_WHOLE_DIGITS) and value == value.to_integral():
        return int(value)
    return value


def format_decimal(amount: Decimal) -> str:
    """Returns the canonical form, with no exponent and no needless zeros: "90", "0.5"."""
    if amount.is_zero():
        return "0"
    if amount.is_finite() and abs(amount.adjusted()) <= MAX_DECIMAL_CHARACTERS:
        text = format(amount, "f")
        if "." in text:
            text = text.rstrip("0").rstrip(".")
        if len(text) <= MAX_DECIMAL_CHARACTERS:
            return text
    raise ValueError(f"a decimal is finite and has at most {MAX_DECIMAL_CHARACTERS} characters, "
                     f"unlike {amount!s:.32}: round a quotient with quantize")


def decimal_places(amount: Decimal) -> int:
    """Counts the digits after the point, without trailing zeros."""
    return len(format_decimal(amount).partition(".")[2])


def parse_time(text: object) -> datetime:
    """Reads an RFC 3339 time, and refuses anything else as invalid_args."""
    try:
        if isinstance(text, str) and _TIME.fullmatch(text):
            return datetime.fromisoformat(text.upper()).astimezone(timezone.utc)
    except (ValueError, OverflowError):
        pass
    raise Refusal("invalid_args", f'{_shown(text)} is not a time such as "2030-01-02T15:04:05Z"')


def format_time(time: datetime) -> str:
    if time.utcoffset() is None:
        raise ValueError(f"the time {time} has no time zone")
    text = time.astimezone(timezone.utc).replace(tzinfo=None).isoformat(timespec="microseconds")
    return text.rstrip("0").rstrip(".") + "Z"


def plain(value: object) -> Any:
    """Returns a copy of value as it would be read back from JSON."""
    if value is None or type(value) in (str, bool):
        return value
    if isinstance(value, int):
        return int(value) if value.bit_length() <= 3 * MAX_INT_DIGITS else Number(value)
    if isinstance(value, dict):
        copy = {}
        for name, member in value.items():
            if not isinstance(name, str):
                raise TypeError(f"the names in a JSON object are strings, unlike {name!r:.64}")
            copy[name] = plain(member)
        return copy
    if isinstance(value, (list, tuple)):
        return list(map(plain, value))
    if isinstance(value, (Number, float)):
        number = Number(str(value))
        if not number.is_finite():
            raise ValueError(f"JSON has no number {value}")
        return number
    if isinstance(value, Decimal):
        return format_decimal(value)
    if isinstance(value, datetime):
        return format_time(value)
    if isinstance(value, str):  # an enum's member
        return str.__str__(value)
    if dataclasses.is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    raise TypeError(f"a {type(value).__name__} cannot be written as JSON")


def _integer(text: str) -> int | Number:
    return int(text) if len(text) <= MAX_INT_DIGITS else Number(text)


_decode = json.JSONDecoder(parse_float=Number, parse_int=_integer).decode
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


def loads(data: bytes) -> Any:
    return _decode(data.decode(errors="replace"))


def dumps(value: object) -> bytes:
    """Encodes what plain has returned."""
    try:
        text = _encode(value)
    except TypeError:  # json cannot write a Number, and is much faster where there is none
        text = _encode_exactly(value)
    return text.encode(errors="backslashreplace")  # half a surrogate pair becomes its JSON escape


def _encode_exactly(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_encode(name)}:{_encode_exactly(member)}" for name, member in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_encode_exactly, value)) + "]"
    return str(value) if isinstance(value, Number) else _encode(value)
