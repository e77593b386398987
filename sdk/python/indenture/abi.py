"""Compares a contract's handlers with its ABI."""

import json
from pathlib import Path

from .abi_args import compare_args
from .contract import Contract
from .schema import Schema


def check_abi(contract: Contract, path: str | Path = "abi.json") -> None:
    """Raises where the ABI and the contract disagree. Call it from a test.

    It finds an action or notification without a handler, a handler that the ledger would never call, and args whose
    names, types or need differ from the TypedDict with which the handler annotates them.
    """
    abi = json.loads(Path(path).read_bytes())
    notifications = [f"{shown['contract']}/{shown['action']}" for shown in abi.get("notifications") or []]
    found = []
    for kind, listed, handled in (("action", abi.get("actions") or {}, contract.actions),
                                  ("notification", notifications, contract.notifications)):
        found += [f"{path} lists the {kind} {name}, which has no handler" for name in listed if name not in handled]
        found += [f"{path} does not list the {kind} {name}, so its handler would never run"
                  for name in handled if name not in listed]
    for name, action in (abi.get("actions") or {}).items():
        if name in contract.actions:
            faults = compare_args(contract.actions[name], Schema(action.get("args"), action.get("args")))
            found += [f"{path}, action {name}: {fault}" for fault in faults]
    if found:
        raise AssertionError("\n".join(found))


def print_handlers(contract: Contract) -> None:
    """Answers `indenture deploy`, which compares the list with the ABI."""
    handlers = {"actions": list(contract.actions), "notifications": list(contract.notifications)}
    print("indenture handlers:", json.dumps(handlers), flush=True)
