from typing import Any

from .connection import POLL_WAIT, Connection, path_of, pause
from .errors import LedgerError, OutcomeUnknown
from .forms import Receipt, receipt_of


def submit(connection: Connection, body: str, key: str, irreversible: bool) -> Receipt[Any]:
    """Sends a transaction until it has an outcome."""
    path = path_of("transactions", wait=POLL_WAIT, until="irreversible" if irreversible else None)
    # A header holds bytes, and the other clients send a key's UTF-8.
    headers = {"Idempotency-Key": key.encode().decode("latin-1")}
    deadline, failures, may_have_arrived, transaction_id = connection.deadline(), 0, False, None
    while True:
        failures += 1
        try:
            answer = connection.request("POST", path, body, headers, deadline)
        except LedgerError as error:
            if not error.temporary and error.status != 401:
                raise
            may_have_arrived = may_have_arrived or error.status >= 500
            if error.temporary and pause(failures, error.retry_after, deadline):
                continue
            if may_have_arrived:  # after a 401, the repeat was not looked at
                raise OutcomeUnknown(key, transaction_id) from error
            raise
        except Exception as error:
            if may_have_arrived:  # as when no new token could be had
                raise OutcomeUnknown(key, transaction_id) from error
            raise
        if answer["status"] != "pending":
            return receipt_of(answer)
        # A repeat under the key is answered with the first one's outcome.
        transaction_id, may_have_arrived, failures = answer["id"], True, 0
        if not pause(1, 0, deadline):
            raise OutcomeUnknown(key, transaction_id)
