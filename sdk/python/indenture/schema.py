"""What a JSON Schema says of a value's shape: names, types, required members and lists of strings.

Bounds, patterns and formats are left to the ledger.
"""

from typing import Any, NamedTuple
from urllib.parse import unquote

from .values import Number


class Schema(NamedTuple):
    node: Any
    root: Any

    def get(self, keyword: str, default: Any = None) -> Any:
        return self.node.get(keyword, default) if isinstance(self.node, dict) else default

    def of(self, node: Any) -> "Schema":
        return Schema(node, self.root)

    def parts(self) -> list["Schema"]:
        """Returns the schema and those that it includes, all of which a value must fit."""
        included = list(self.get("allOf", []))
        if reference := self.get("$ref"):
            target = self.root
            for name in unquote(reference).split("/")[1:]:
                target = target[int(name) if isinstance(target, list) else name.replace("~1", "/").replace("~0", "~")]
            included.append(target)
        return [self, *(part for other in included for part in self.of(other).parts())]

    def alternatives(self) -> list["Schema"]:
        return [self.of(node) for node in self.get("anyOf", []) + self.get("oneOf", [])]

    def choices(self) -> list[Any]:
        """Returns the only values that the schema admits, if it lists them."""
        return [self.get("const")] if self.get("const") is not None else list(self.get("enum", []))

    def own_types(self) -> list[str]:
        named = self.get("type", [])
        return [named] if isinstance(named, str) else list(named)

    def types(self) -> list[str]:
        """Returns the JSON types that the schema admits, or none for all."""
        for part in self.parts():
            if part.own_types():
                return part.own_types()
            alternatives = [alternative.types() for alternative in part.alternatives()]
            if not all(alternatives):
                return []
            if types := set(map(type_of, part.choices())).union(*alternatives):
                return sorted(types)
        return []

    def misfit(self, value: Any, place: str = "args") -> str | None:
        """Says where a value does not have the schema's shape."""
        for part in self.parts():
            if part.node is False:
                return f"{place}: is not in the ABI"
            if part.own_types() and not admits(part.own_types(), type_of(value)):
                return f"{place}: must be {' or '.join(part.own_types())}, not {type_of(value)}"
            if isinstance(value, str) and part.choices() and value not in part.choices():
                return f"{place}: the ABI does not list {value!r:.64}"
            if part.alternatives() and all(each.misfit(value, place) for each in part.alternatives()):
                return f"{place}: fits none of the ABI's alternatives"
            if found := part._misfit_inside(value, place):
                return found
        return None

    def _misfit_inside(self, value: Any, place: str) -> str | None:
        inside: list[tuple[Any, Any]] = []
        if isinstance(value, list):
            inside = [(i, self.get("items")) for i in range(len(self.get("prefixItems", [])), len(value))]
        elif isinstance(value, dict):
            for name in self.get("required", []):
                if name not in value:
                    return f"{place}/{name}: is missing"
            others = None if self.get("patternProperties") else self.get("additionalProperties")
            inside = [(name, self.get("properties", {}).get(name, others)) for name in sorted(value)]
        return next(filter(None, (self.of(node).misfit(value[at], f"{place}/{at}") for at, node in inside)), None)


def type_of(value: object) -> str:
    if isinstance(value, float):  # only an ABI has one
        value = Number(value)
    if isinstance(value, Number):
        return "integer" if value == value.to_integral() else "number"
    return {dict: "object", list: "array", str: "string", bool: "boolean", int: "integer"}.get(type(value), "null")


def admits(types: list[str], given: str) -> bool:
    return given in types or (given == "integer" and "number" in types)
