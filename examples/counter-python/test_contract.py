import unittest

from contract import contract
from indenture import Event, Harness, check_abi


class CounterTest(unittest.TestCase):
    def test_counts_add_up_and_stay_above_zero(self):
        ledger = Harness()
        ledger.deploy("admin", "counter", contract)

        ledger.call("alice", "counter", "add", {"amount": 2})
        receipt = ledger.call("alice", "counter", "add", {"amount": 3})
        self.assertEqual(receipt.result, 5)
        self.assertEqual(receipt.events, [Event("counter", "counted", {"account": "alice", "count": 5})])
        self.assertEqual(ledger.call("alice", "counter", "add", {"amount": -6}).code, "below_zero")
        self.assertEqual(ledger.call("bob", "counter", "get", {"account": "alice"}).result, 5)

    def test_the_handlers_match_the_abi(self):
        check_abi(contract)
