"""Slips that only Python allows. Each must be loud, and not lose or misread in silence."""

import unittest

from indenture import Contract, Harness, Refusal, parse_decimal


class SlipsTest(unittest.TestCase):
    def test_a_slip_aborts_its_call(self):
        for name, handler in {
            "names in a list": lambda call, args: call.notify(["a", "b"]),
            "one key in place of many": lambda call, args: call.get_many("key"),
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
