"""The ways in which a call ends without effects."""


class ContractError(Exception):
    kind = "fatal"

    def __init__(self, code: str, message: str = "") -> None:
        super().__init__(f"{code}: {message}")
        self.code = str(code)
        self.message = str(message)


class Refusal(ContractError):
    """A business answer: the transaction is failed, and the caller sees the code."""

    kind = "refusal"


class Recoverable(ContractError):
    """Asks for another attempt. The transaction is aborted when its attempts are used up."""

    kind = "recoverable"


class Fatal(ContractError):
    """Aborts the transaction at once. It counts against the contract's circuit breaker."""


class Dropped(ContractError):
    """The executor has decided the call's fate, and wants no ending."""
