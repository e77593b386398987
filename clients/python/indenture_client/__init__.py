"""Calls an Indenture ledger. Start with Client."""

from .client import Client
from .errors import Aborted, InvalidProof, LedgerError, OutcomeUnknown, Refused
from .exact import parse_json, write_json
from .forms import Action, Condition, Emitted, FeedOptions, Item, Receipt, Selection, SendOptions
from .proof import Proved, verify_proof
from .signing import Signer, signer_from_pem

__all__ = [
    "Aborted", "Action", "Client", "Condition", "Emitted", "FeedOptions", "InvalidProof", "Item", "LedgerError",
    "OutcomeUnknown", "Proved", "Receipt", "Refused", "Selection", "SendOptions", "Signer", "parse_json",
    "signer_from_pem", "verify_proof", "write_json",
]
