import unittest
from datetime import timedelta
from decimal import Decimal

from contract import contract
from indenture import Contract, Harness, check_abi

HOUR = timedelta(hours=1)
token = Contract()  # as much of the token contract as the auction sees


@token.action("transfer")
def transfer(call, args):
    for account, change in ((call.sender, -Decimal(args["amount"])), (args["to"], Decimal(args["amount"]))):
        call.put(f"balance:EUR:{account}", call.balance(account, "EUR") + change)
    call.notify(args["to"])


class AuctionTest(unittest.TestCase):
    def setUp(self):
        self.ledger = Harness()
        self.ledger.deploy("admin", "token", token)
        self.ledger.deploy("admin", "auction", contract)
        for name in ("ann", "bob", "seller"):
            self.ledger.add_account(name)
            self.ledger.put("token", f"balance:EUR:{name}", "100")
        self.offer = {"id": "vase", "description": "A vase", "symbol": "EUR", "reserve": "10",
                      "closes": self.ledger.now + HOUR}
        self.assertIsNone(self.ledger.call("seller", "auction", "open", self.offer).error)

    def bid(self, bidder, amount, lot="vase"):
        args = {"to": "auction", "amount": amount, "symbol": "EUR", "memo": lot}
        return self.ledger.call(bidder, "token", "transfer", args).code

    def balances(self):
        return [self.ledger.get("token", f"balance:EUR:{name}") for name in ("ann", "bob", "seller")]

    def test_the_best_bid_goes_to_the_seller_and_the_rest_goes_back(self):
        self.assertEqual([self.bid("ann", "10"), self.bid("bob", "12.5")], [None, None])
        self.assertEqual(self.balances(), ["100", "87.5", "100"])
        [closing] = self.ledger.advance(HOUR)
        self.assertEqual(closing.events[0].args["state"], "sold")
        self.assertEqual(self.balances(), ["100", "87.5", "112.5"])
        self.assertEqual(self.ledger.call("ann", "auction", "close", {"id": "vase"}).code, "unknown_lot")

    def test_a_refused_bid_costs_nothing(self):
        self.assertEqual(self.bid("ann", "9.99"), "bid_too_low")
        self.bid("ann", "20")
        self.assertEqual(self.bid("bob", "20"), "bid_too_low")
        self.assertEqual(self.bid("bob", "30", lot="urn"), "unknown_lot")
        self.assertEqual(self.bid("seller", "30"), "own_lot")
        self.assertEqual(self.bid("some-contract", "30"), "not_an_account")
        self.ledger.now += HOUR
        self.assertEqual(self.bid("bob", "30"), "too_late")
        self.assertEqual(self.balances(), ["80", "100", "100"])

    def test_a_lot_stays_until_its_time(self):
        self.assertEqual(self.ledger.call("seller", "auction", "close", {"id": "vase"}).code, "too_early")
        self.assertEqual(self.ledger.call("ann", "auction", "open", self.offer).code, "lot_exists")
        self.ledger.advance(HOUR)
        self.assertEqual(self.ledger.get("auction", "lot:vase")["state"], "unsold")


class ABITest(unittest.TestCase):
    def test_the_handlers_match_the_abi(self):
        check_abi(contract)
