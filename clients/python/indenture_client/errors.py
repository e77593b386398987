from typing import Any

from .forms import Receipt, receipt_of


class LedgerError(Exception):
    """The ledger refused a request, or did not answer, which has the status 503. The code is stable."""

    # How many seconds the answer asked its reader to wait.
    retry_after = 0

    def __init__(self, status: int, code: str, detail: str) -> None:
        super().__init__(f"{code}: {detail}")
        self.status, self.code, self.detail = status, code, detail

    @property
    def temporary(self) -> bool:
        """Whether the same request is worth repeating."""
        return self.status == 429 or self.status >= 500


class _WithoutEffects(LedgerError):
    def __init__(self, status: int, code: str, detail: str, receipt: Receipt[Any]) -> None:
        super().__init__(status, code, detail)
        self.receipt = receipt


class Refused(_WithoutEffects):
    """A contract refused the transaction. It is in a block, without effects."""


class Aborted(_WithoutEffects):
    """The transaction was given up, for a cause that need not repeat. It is in a block, without effects."""


class OutcomeUnknown(Exception):
    """The transaction may or may not take effect. Send the same actions under this key to find out."""

    def __init__(self, idempotency_key: str, transaction_id: str | None) -> None:
        super().__init__(f"the outcome is unknown; send it again under the idempotency key {idempotency_key!r}")
        self.idempotency_key = idempotency_key
        # It is set if the ledger was seen to accept the transaction.
        self.id = transaction_id


class InvalidProof(Exception):
    pass


def error_of(status: int, document: Any) -> LedgerError:
    """Turns a problem document into an error. An answer from a proxy keeps only its status."""
    if not isinstance(document, dict) or "code" not in document:
        return LedgerError(status, "unexpected_response", f"the answer had the status {status}")
    code, detail = document["code"], document.get("detail", "")
    if "receipt" not in document:
        return LedgerError(status, code, detail)
    receipt = receipt_of(document["receipt"])
    return (Aborted if receipt.status == "aborted" else Refused)(status, code, detail, receipt)
