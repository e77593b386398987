"""What a Harness reads of a contract's ABI."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from .contract import CONSTRUCTOR, Contract
from .errors import Refusal
from .harness_collections import Collection
from .schema import Schema
from .values import Number, loads

EFFECTS = ("writes", "events", "notify", "inline", "cancel", "schedule")


class Deployed:
    """A contract in a Harness. Without an ABI it admits any args and events, and has nothing private."""

    def __init__(self, contract: Contract) -> None:
        self.code = contract
        self._abi: dict[str, Any] = {}
        if contract.abi:
            saved = Path(contract.abi).read_bytes()
            self._abi = loads(saved.decode(json.detect_encoding(saved)).encode())
        self.actions: dict[str, Any] = self._abi.get("actions") or {}
        declared = self._abi.get("collections") or {}
        self.collections = {name: Collection(each) for name, each in declared.items()}
        # The default of its actions. A private collection makes them private.
        has_private = any(read_mark(each.private) is not None for each in self.collections.values())
        self.mark = read_mark(self._abi.get("private", has_private))
        # Only a contract whose ABI has a mark can seal, or be shown what is private.
        self.confidential = any(each.get("private") is not None
                                for each in (self._abi, *self.actions.values(), *declared.values()))

    def collection_of(self, key: str) -> Collection | None:
        return next((each for each in self.collections.values() if key.startswith(each.prefix)), None)

    def mark_of(self, action: str) -> dict[str, Any] | None:
        """Returns the mark of an action that is private: its own, or else the contract's default."""
        return read_mark(self.actions.get(action, {}).get("private", self.mark))

    def check_call(self, action: str, args: Any, migrating: bool) -> None:
        declared = self.actions.get(action, {})
        if action == CONSTRUCTOR and self.mark_of(action) is not None and args != {}:
            raise Refusal("would_disclose", "a constructor's args are public, so one under a private mark takes none")
        if self._abi and action not in self.actions and action != CONSTRUCTOR:
            raise Refusal("unknown_action", f"the ABI has no action {action!r:.64}")
        if self._abi and migrating and not declared.get("migration"):
            raise Refusal("unknown_action", f"the ABI does not mark {action} as a migration")
        if declared.get("migration") and not migrating:
            raise Refusal("migration_only", f"only an upgrade runs {action}")
        if misfit := _misfit(declared, args):
            raise Refusal("invalid_args", misfit)

    def check_effects(self, action: str | None, effects: dict[str, Any]) -> None:
        """action is None for a notification."""
        if action and self.actions.get(action, {}).get("query") and any(name in effects for name in EFFECTS):
            raise Refusal("invalid_effect", f"{action} is a query, which has no effects")
        declared = self._abi.get("events") or {}
        for event in effects.get("events", []) if self._abi else []:
            if event["event"] not in declared:
                raise Refusal("invalid_event", f"the ABI has no event {event['event']!r:.64}")
            if misfit := _misfit(declared[event["event"]], event["args"]):
                raise Refusal("invalid_event", f"event {event['event']}: {misfit}")


def _misfit(declared: dict[str, Any], args: Any) -> str | None:
    return Schema(declared.get("args"), declared.get("args")).misfit(args)


def read_mark(mark: Any) -> dict[str, Any] | None:
    """Reads the member "private", which is true, false or an object. What is not private gives None."""
    return {} if mark is True else mark if isinstance(mark, dict) else None


def expand(sender: str, values: Any, templates: Iterable[str]) -> Iterator[str]:
    """Fills in templates such as "group:{deal}" or "{changes.to}".

    A list gives a text for each of its elements, and what is missing gives none.
    """
    for template in templates:
        if found := re.fullmatch(r"(.*?)\{(.*?)\}(.*)", template):
            for filling in [sender] if found[2] == "$sender" else _texts_at(values, found[2].split(".")):
                yield from (found[1] + filling + tail for tail in expand(sender, values, [found[3]]))
        else:
            yield template


def _texts_at(value: Any, path: list[str]) -> list[str]:
    if isinstance(value, list):
        return [text for element in value for text in _texts_at(element, path)]
    if isinstance(value, dict) and path:
        return _texts_at(value.get(path[0]), path[1:])
    return [str(value)] if not path and value != "" and type(value) in (str, int, Number) else []
