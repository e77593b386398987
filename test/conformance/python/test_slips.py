"""Slips that only Python allows. Each must be loud, and not lose or misread in silence."""

import json
import unittest
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Literal, NotRequired, TypedDict

from indenture import Contract, Harness, Refusal, check_abi, parse_decimal


class Row(TypedDict):
    count: int
    price: str | int | Decimal
    parts: "NotRequired[list[Row]]"


class Invoice(TypedDict):
    id: Literal["a", "b"]
    due: NotRequired[str | None]
    lines: NotRequired[list[Row]]


ROWS = {"type": "array", "items": {"$ref": "#/$defs/row"}}
INVOICE = json.dumps({"actions": {"add": {"args": {
    "type": "object", "required": ["id"],
    "properties": {"id": {"enum": ["a", "b"]}, "due": {"anyOf": [{"type": "string"}, {"type": "null"}]}, "lines": ROWS},
    "$defs": {"row": {"type": "object", "required": ["count", "price"], "properties": {
        "count": {"type": "integer"}, "price": {"type": ["string", "number"]}, "parts": ROWS}}},
}}}})


def compare(args_type, old="", changed=""):
    contract = Contract()

    @contract.action("add")
    def add(call, args: args_type): ...

    Path("compared.json").write_text(INVOICE.replace(old, changed, 1))
    check_abi(contract, "compared.json")


class SlipsTest(unittest.TestCase):
    def test_a_slip_aborts_its_call(self):
        for name, handler in {
            "names in a list": lambda call, args: call.notify(["a", "b"]),
            "one key in place of many": lambda call, args: call.get_many("key"),
            "a field in place of an index": lambda call, args: call.find_page("c", "due"),
            "an audience that is missing": lambda call, args: call.put_for(None, "k", 1),
            "a name in place of an audience": lambda call, args: call.put_for("public", "k", 1),
        }.items():
            contract, ledger = Contract(), Harness()
            contract.action("a")(handler)
            ledger.deploy("admin", "c", contract)
            self.assertEqual(ledger.call("alice", "c", "a").status, "aborted", name)

    def test_a_second_handler_does_not_replace_the_first(self):
        contract = Contract()
        contract.action("a")(print)
        self.assertRaises(ValueError, contract.action("a"), print)

    def test_neither_a_float_nor_a_bool_is_a_decimal(self):
        for value in (0.1, True):
            self.assertRaises(Refusal, parse_decimal, value)

    def test_check_abi_compares_args_with_their_annotation(self):
        compare(Invoice)
        compare(dict)
        for old, changed, fault in [
            ('"due"', '"Due"', "args/Due: the ABI lists it, and the handler does not take it"),
            ('"due"', '"Due"', "args/due: the handler takes it, and the ABI does not list it"),
            ('["id"]', "[]", "args/id: the handler needs it, and the ABI does not require it"),
            ('["id"]', '["id", "lines"]', "args/lines: the ABI requires it, and the handler takes it as optional"),
            ('"b"]', "2]", "args/id: the ABI admits integer or string, and the handler takes string"),
            ('"integer"', '"number"', "count: the ABI admits number, and the handler takes integer"),
            ('{"type": "integer"}', "{}", "count: the ABI admits anything"),
        ]:
            self.assertRaisesRegex(AssertionError, fault, compare, Invoice, old, changed)
        self.assertRaisesRegex(AssertionError, "args/due: args arrive as JSON, so it is never a datetime",
                               compare, TypedDict("Dated", {"due": datetime}))

    def test_a_harness_refuses_what_a_missing_mark_would_show(self):
        ledger = Harness()
        Path("private.json").write_text('{"private": true}')
        self.assertEqual(ledger.deploy("admin", "c", Contract("private.json"), {"secret": 1}).code, "would_disclose")
        for handler in (lambda call, args: call.put_for(["alice"], "k", 1), lambda call, args: call.erase("k")):
            contract = Contract()
            contract.action("a")(handler)
            ledger.deploy("admin", "c", contract)
            self.assertEqual(ledger.call("alice", "c", "a").code, "not_confidential")
