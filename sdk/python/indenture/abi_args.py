"""Compares the type of a handler's args with their schema."""

import inspect
import types
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Annotated, Any, Literal, NotRequired, Required, Union, get_args, get_origin, get_type_hints
from typing import is_typeddict

from .contract import Handler
from .schema import Schema, admits, type_of
from .values import Number

JSON_TYPES: dict[object, str] = {
    str: "string", int: "integer", bool: "boolean", Number: "number", Decimal: "number", types.NoneType: "null",
    list: "array", Sequence: "array", dict: "object", Mapping: "object",
}


def compare_args(handler: Handler, schema: Schema) -> Iterator[str]:
    """Yields each disagreement. A handler whose args have no annotation takes anything."""
    handler = inspect.unwrap(handler)
    if inspect.isroutine(handler) and len(names := list(inspect.signature(handler).parameters)) > 1:
        yield from _compare(schema, get_type_hints(handler).get(names[1], Any), "args", ())


def _options(hint: Any) -> list[Any]:
    """Lists the types of a union, or the one type."""
    if get_origin(hint) in (Union, types.UnionType):
        return [option for each in get_args(hint) for option in _options(each)]
    if get_origin(hint) in (Annotated, Required, NotRequired):
        return _options(get_args(hint)[0])
    return _options(hint.__supertype__) if hasattr(hint, "__supertype__") else [hint]


def _json_types(hint: Any) -> list[str]:
    if get_origin(hint) is Literal:
        return list(map(type_of, get_args(hint)))
    found = "object" if is_typeddict(hint) else JSON_TYPES.get(get_origin(hint) or hint)
    return [found] if found else []


def _compare(schema: Schema, hint: Any, place: str, within: tuple[Any, ...]) -> Iterator[str]:
    options, admitted = _options(hint), schema.types()
    untyped = [Any, object] if within else [Any, object, dict, dict[str, Any], dict[str, object]]
    if any(option in untyped or option in within for option in options):
        return
    for option in options:
        if not _json_types(option):
            yield f"{place}: args arrive as JSON, so it is never a {getattr(option, '__name__', option)}"
            return
    taken = sorted({name for option in options for name in _json_types(option)})
    if not admitted or not all(admits(taken, given) for given in admitted):
        yield f"{place}: the ABI admits {' or '.join(admitted) or 'anything'}, " \
              f"and the handler takes {' or '.join(taken)}"
        return
    if len(options := [option for option in options if _json_types(option) != ["null"]]) != 1:
        return
    [hint], parts = options, schema.parts()
    # The alternatives are such as those of a value that may also be null.
    parts += [inner for part in parts for alternative in part.alternatives()
              if admits(alternative.types(), _json_types(hint)[0]) for inner in alternative.parts()]
    if is_typeddict(hint):
        yield from _compare_members(parts, hint, place, (*within, hint))
    elif get_args(hint) and get_origin(hint) is not Literal:
        keyword = "items" if _json_types(hint) == ["array"] else "additionalProperties"
        inner = next(filter(None, (part.get(keyword) for part in parts)), None)
        if keyword == "items" or isinstance(inner, dict):
            yield from _compare(schema.of(inner), get_args(hint)[-1], f"{place}/*", (*within, None))


def _compare_members(parts: list[Schema], hint: Any, place: str, within: tuple[Any, ...]) -> Iterator[str]:
    listed = {name: part.of(node) for part in parts for name, node in part.get("properties", {}).items()}
    required = {name for part in parts for name in part.get("required", [])}
    members = get_type_hints(hint, include_extras=True)
    for name in sorted(listed.keys() - members.keys()):
        yield f"{place}/{name}: the ABI lists it, and the handler does not take it"
    for name, member in sorted(members.items()):
        if name not in listed:
            yield f"{place}/{name}: the handler takes it, and the ABI does not list it"
            continue
        # __required_keys__ misses a mark in an annotation that is a string.
        mark = get_origin(member)
        needed = mark is Required or (mark is not NotRequired and name in hint.__required_keys__)
        if name in required and not needed:
            yield f"{place}/{name}: the ABI requires it, and the handler takes it as optional"
        elif needed and name not in required:
            yield f"{place}/{name}: the handler needs it, and the ABI does not require it; " \
                  "an optional member is NotRequired"
        yield from _compare(listed[name], member, f"{place}/{name}", within)
