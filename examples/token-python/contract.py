"""The token contract's create, issue and transfer, with the same keys, events and refusals."""

from decimal import Decimal
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from indenture import Call, Contract, Refusal, decimal_places, main, parse_decimal

SUPPLY_BOUND = 10**38

contract = Contract(abi=Path(__file__).with_name("abi.json"))


class CreateArgs(TypedDict):
    symbol: str
    decimals: int


class Movement(TypedDict):
    to: str
    amount: str
    symbol: str
    memo: NotRequired[str]


@contract.action("create")
def create(call: Call, args: CreateArgs) -> None:
    symbol = args["symbol"]
    if taken := call.get(f"symbol:{symbol.upper()}"):
        raise Refusal("symbol_exists", f"the symbol {taken} already exists")
    call.put(f"symbol:{symbol.upper()}", symbol)
    call.put(f"token:{symbol}", {"v": 1, "creator": call.sender, "decimals": args["decimals"]})
    call.put(f"supply:{symbol}", "0")


@contract.action("issue")
def issue(call: Call, args: Movement) -> None:
    (token, amount), symbol = check(call, args), args["symbol"]
    if call.sender != token["creator"]:
        raise Refusal("not_creator", f"only {token['creator']}, who created {symbol}, can issue it")
    supply = Decimal(call.get(f"supply:{symbol}")) + amount
    if supply >= SUPPLY_BOUND:
        raise Refusal("supply_too_large", f"the supply of {symbol} must stay below 10^38")
    call.put(f"supply:{symbol}", supply)
    credit(call, symbol, args["to"], amount)
    call.notify(args["to"])


@contract.action("transfer")
def transfer(call: Call, args: Movement) -> None:
    (_, amount), symbol = check(call, args), args["symbol"]
    held = Decimal(call.get(f"balance:{symbol}:{call.sender}", "0"))
    if held < amount:
        raise Refusal("insufficient_funds", f"{call.sender} holds {held:f} {symbol}, less than {amount:f}")
    if args["to"] != call.sender:
        set_balance(call, symbol, call.sender, held - amount)
        credit(call, symbol, args["to"], amount)
    call.notify(args["to"])


def check(call: Call, args: Movement) -> tuple[dict[str, Any], Decimal]:
    token, amount = call.get(f"token:{args['symbol']}"), parse_decimal(args["amount"])
    if not token:
        raise Refusal("unknown_symbol", f"there is no token {args['symbol']}")
    if amount <= 0 or decimal_places(amount) > token["decimals"]:
        raise Refusal("invalid_amount", f"the amount must be above zero, with at most {token['decimals']} decimals")
    return token, amount


def credit(call: Call, symbol: str, account: str, amount: Decimal) -> None:
    check_recipient(call, account)
    set_balance(call, symbol, account, Decimal(call.get(f"balance:{symbol}:{account}", "0")) + amount)


def check_recipient(call: Call, name: str) -> None:
    """Refuses a payment that nobody would learn of. An account is marked, so that the next needs no round trip."""
    if call.get(f"recipient:{name}"):
        return
    if name == "sys":
        raise Refusal("not_payable", "sys is the ledger's own account, and never spends")
    account, record, listeners = call.get_many([
        ("sys.accounts", f"account:{name}"), ("sys.contracts", f"contract:{name}"),
        ("sys.contracts", f"listeners:{call.receiver}:{call.action}")])
    if account is not None:
        call.put(f"recipient:{name}", True)
    elif record is None:
        raise Refusal("unknown_account", f"there is no account or contract {name}")
    elif name not in (listeners or []):
        raise Refusal("not_payable", f"{name} does not ask to be notified of {call.receiver}/{call.action}")


def set_balance(call: Call, symbol: str, account: str, balance: Decimal) -> None:
    call.put(f"balance:{symbol}:{account}", balance)
    call.emit("balance", {"account": account, "symbol": symbol, "balance": balance})


if __name__ == "__main__":
    main(contract)
