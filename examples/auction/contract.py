"""An ascending auction. A bid is a token transfer whose memo is the lot's id, so every bid is backed by money.

Whoever is outbid is paid back in the same transaction. At the closing time the seller gets the best bid.
"""

from pathlib import Path
from typing import Any, NotRequired, TypedDict

from indenture import Call, Contract, Refusal, main, parse_decimal, parse_time

contract = Contract(abi=Path(__file__).with_name("abi.json"))


class Offer(TypedDict):
    id: str
    description: str
    symbol: str
    reserve: str
    closes: str


class Transfer(TypedDict):
    to: str
    amount: str
    symbol: str
    memo: NotRequired[str]


class CloseArgs(TypedDict):
    id: str


@contract.action("open")
def open_lot(call: Call, offer: Offer) -> None:
    require_account(call)
    closes = parse_time(offer["closes"])
    if call.get(f"lot:{offer['id']}"):
        raise Refusal("lot_exists", f"the id {offer['id']} is taken")
    if closes <= call.time:
        raise Refusal("too_late", "the closing time has passed")
    call.schedule(offer["id"], closes, call.receiver, "close", {"id": offer["id"]})
    save(call, {**offer, "closes": closes, "seller": call.sender, "state": "open", "best": None})


@contract.notification("token", "transfer")
def bid(call: Call, transfer: Transfer) -> None:
    """Runs in the transfer's own transaction, so a refusal leaves the money with its sender."""
    if transfer["to"] != call.receiver:
        return
    require_account(call)
    lot, amount = find_open_lot(call, transfer.get("memo", "")), parse_decimal(transfer["amount"])
    if call.time >= parse_time(lot["closes"]):  # the scheduled close runs at that time or later
        raise Refusal("too_late", "the closing time has passed")
    if call.sender == lot["seller"]:
        raise Refusal("own_lot", "the seller cannot bid")
    if transfer["symbol"] != lot["symbol"] or amount < parse_decimal(lot["reserve"]):
        raise Refusal("bid_too_low", f"bids start at {lot['reserve']} {lot['symbol']}")
    if best := lot["best"]:
        if amount <= parse_decimal(best["amount"]):
            raise Refusal("bid_too_low", f"the best bid is {best['amount']} {lot['symbol']}")
        pay_best_bid(call, lot, best["bidder"])
    save(call, lot | {"best": {"bidder": call.sender, "amount": amount}})


@contract.action("close")
def close(call: Call, args: CloseArgs) -> None:
    """Open to anyone, because a scheduled action is used up when a contract refuses it."""
    lot = find_open_lot(call, args["id"])
    if call.time < parse_time(lot["closes"]):
        raise Refusal("too_early", f"the lot closes at {lot['closes']}")
    if lot["best"]:
        pay_best_bid(call, lot, lot["seller"])
    call.cancel(lot["id"])
    save(call, lot | {"state": "sold" if lot["best"] else "unsold"})


def require_account(call: Call) -> None:
    """A contract could refuse to be paid back, and so block every higher bid."""
    if call.get(f"account:{call.sender}", contract="sys.accounts") is None:
        raise Refusal("not_an_account", "contracts cannot take part")


def find_open_lot(call: Call, id: str) -> dict[str, Any]:
    lot: dict[str, Any] | None = call.get(f"lot:{id}")
    if not lot or lot["state"] != "open":
        raise Refusal("unknown_lot", f"no open lot has the id {id!r}")
    return lot


def pay_best_bid(call: Call, lot: dict[str, Any], to: str) -> None:
    payment = Transfer(to=to, amount=lot["best"]["amount"], symbol=lot["symbol"], memo=lot["id"])
    call.inline("token", "transfer", payment)


def save(call: Call, lot: dict[str, Any]) -> None:
    call.put(f"lot:{lot['id']}", lot)
    call.emit("lot", lot)


if __name__ == "__main__":
    main(contract)
