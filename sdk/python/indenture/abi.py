"""Compares a contract's handlers with its ABI."""

import json
from pathlib import Path

from .contract import Contract


def check_abi(contract: Contract, path: str | Path = "abi.json") -> None:
    """Raises for each action or notification without a handler, and each handler that the ledger would never call."""
    abi = json.loads(Path(path).read_bytes())
    notifications = [f"{shown['contract']}/{shown['action']}" for shown in abi.get("notifications") or []]
    found = []
    for kind, listed, handled in (("action", abi.get("actions") or {}, contract.actions),
                                  ("notification", notifications, contract.notifications)):
        found += [f"{path} lists the {kind} {name}, which has no handler" for name in listed if name not in handled]
        found += [f"{path} does not list the {kind} {name}, so its handler would never run"
                  for name in handled if name not in listed]
    if found:
        raise AssertionError("\n".join(found))


def print_handlers(contract: Contract) -> None:
    """Answers `indenture deploy`, which compares the list with the ABI."""
    handlers = {"actions": list(contract.actions), "notifications": list(contract.notifications)}
    print("indenture handlers:", json.dumps(handlers), flush=True)
