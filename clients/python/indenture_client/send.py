import re
from typing import Any

from .connection import POLL_WAIT, Connection, path_of, pause
from .errors import Aborted, LedgerError, OutcomeUnknown, Refused
from .forms import Receipt, receipt_of


def submit(connection: Connection, body: str, key: str, irreversible: bool) -> Receipt[Any]:
    """Sends a transaction until it has an outcome."""
    # A blank header is no header, and each repeat would then take effect.
    if not isinstance(key, str) or not key.strip() or re.search(r"[\x00-\x1f\x7f-\x9f]", key):
        raise ValueError("an idempotency key is a string that is not blank and has no control character")
    path = path_of("transactions", wait=POLL_WAIT, until="irreversible" if irreversible else None)
    # A header holds bytes, and the other clients send a key's UTF-8.
    headers = {"Idempotency-Key": key.encode().decode("latin-1")}
    deadline, failures, may_have_arrived, transaction_id = connection.deadline(), 0, False, None
    while True:
        failures += 1
        try:
            answer = connection.request("POST", path, body, headers, deadline)
            if not isinstance(answer, dict) or answer.get("status") not in ("executed", "pending"):
                raise LedgerError(502, "unexpected_response", "the answer is no receipt")
        except Exception as error:
            if _is_outcome(error):
                raise
            if isinstance(error, LedgerError) and error.temporary:
                may_have_arrived = may_have_arrived or error.status != 429
                if pause(failures, error.retry_after, deadline):
                    continue
            if may_have_arrived:  # whoever turned a repeat away may know nothing of the first
                raise OutcomeUnknown(key, transaction_id) from error
            raise
        if answer["status"] == "executed":
            return receipt_of(answer)
        # A repeat under the key is answered with the first one's outcome.
        transaction_id, may_have_arrived, failures = answer["id"], True, 0
        if not pause(1, 0, deadline):
            raise OutcomeUnknown(key, transaction_id)


def _is_outcome(error: Exception) -> bool:
    """Whether a refusal settles every attempt under an idempotency key."""
    return isinstance(error, (Refused, Aborted)) or getattr(error, "code", "") == "idempotency_key_reused"
