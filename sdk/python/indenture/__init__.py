"""The Python SDK for Indenture contracts. It needs Python 3.11 and only its standard library.

A call can be run many times, and calls run in parallel, so a handler must depend on nothing but
its Call: no global state, no clock, no other randomness, no order of a set. Test it with a Harness.
"""

from .abi import check_abi
from .audience import PUBLIC, Audience
from .call import Call
from .contract import Contract
from .errors import ContractError, Fatal, Recoverable, Refusal
from .harness import Harness
from .harness_view import Receipt, View
from .records import Action, Event, Group, GroupItem, Item, Lock, Page, Transaction
from .serve import main, serve
from .values import Number, decimal_places, format_decimal, parse_decimal, parse_time

__all__ = [
    "PUBLIC", "Action", "Audience", "Call", "Contract", "ContractError", "Event", "Fatal", "Group", "GroupItem",
    "Harness", "Item", "Lock", "Number", "Page", "Receipt", "Recoverable", "Refusal", "Transaction", "View",
    "check_abi", "decimal_places", "format_decimal", "main", "parse_decimal", "parse_time", "serve",
]
