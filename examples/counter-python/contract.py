"""A counter for each account. abi.json describes the actions and events."""

from pathlib import Path
from typing import TypedDict

from indenture import Call, Contract, Refusal, main

contract = Contract(abi=Path(__file__).with_name("abi.json"))


class AddArgs(TypedDict):
    amount: int


class GetArgs(TypedDict):
    account: str


@contract.action("add")
def add(call: Call, args: AddArgs) -> int:
    count = int(call.get(f"count:{call.sender}", 0)) + args["amount"]
    if count < 0:
        raise Refusal("below_zero", f"the count would be {count}")
    call.put(f"count:{call.sender}", count)
    call.emit("counted", {"account": call.sender, "count": count})
    return count


@contract.action("get")
def get(call: Call, args: GetArgs) -> int:
    return int(call.get(f"count:{args['account']}", 0))


if __name__ == "__main__":
    main(contract)
