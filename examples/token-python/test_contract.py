import unittest

from contract import contract
from indenture import Harness, check_abi


class TokenTest(unittest.TestCase):
    def test_amounts_are_exact_and_refusals_change_nothing(self):
        ledger = Harness()
        ledger.deploy("bank", "coin", contract)
        ledger.add_account("ann")
        ledger.add_account("bob")
        ledger.call("bank", "coin", "create", {"symbol": "EUR", "decimals": 2})
        for sender, action, to, amount, code in [
            ("bank", "issue", "ann", "1" + "0" * 37, None),
            ("ann", "transfer", "bob", "0.10", None),
            ("bob", "transfer", "bob", "0.1", None),
            ("ann", "issue", "ann", "1", "not_creator"),
            ("bank", "issue", "ann", "9" + "0" * 37, "supply_too_large"),
            ("bob", "transfer", "ann", "0.11", "insufficient_funds"),
            ("ann", "transfer", "bob", "0.001", "invalid_amount"),
            ("ann", "transfer", "nobody", "1", "unknown_account"),
            ("ann", "transfer", "coin", "1", "not_payable"),
            ("bank", "issue", "sys", "1", "not_payable"),
        ]:
            receipt = ledger.call(sender, "coin", action, {"to": to, "amount": amount, "symbol": "EUR"})
            self.assertEqual(receipt.code, code)
        self.assertEqual(ledger.get("coin", "balance:EUR:ann"), "9" * 37 + ".9")
        self.assertEqual(ledger.get("coin", "balance:EUR:bob"), "0.1")

    def test_the_handlers_match_the_abi(self):
        check_abi(contract)
