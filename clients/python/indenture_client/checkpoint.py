import hashlib
import re
from base64 import b64decode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from .errors import InvalidProof

# Keys as GET /v1/ledger lists them, under validators and executor_keys.
Keys = Sequence[Mapping[str, Any]]

_KEY_ID_BYTES = 4
_TIME_BYTES = 8


@dataclass(frozen=True)
class Checkpoint:
    size: int
    root: bytes
    cosigners: list[str]


def open_checkpoint(note: str, ledger: str, named: Keys, trusted: Keys, validators: Keys) -> Checkpoint:
    """Checks the signatures of a checkpoint. named are the executor's keys as a stranger tells them."""
    body, _, signature_lines = note.replace("\r\n", "\n").partition("\n\n")
    text, origin = body + "\n", f"indenture/{ledger}"
    found = re.fullmatch(re.escape(origin) + r"\n(\d+)\n(\S+)\nblock/v1 (\d+) \w{64}\n", text)
    if not found:
        raise InvalidProof(f"not a checkpoint of ledger {ledger}")
    lines = [line.split(" ") for line in signature_lines.splitlines() if line]
    signatures = [(name, b64decode(signature)[_KEY_ID_BYTES:]) for _, name, signature in lines]

    keys = _keys_for(int(found[3]), ledger, named, trusted)
    if not any(name == origin and _verify(key, signature, text) for key in keys for name, signature in signatures):
        raise InvalidProof("the checkpoint is not signed by the executor")
    cosigners = sorted({
        name for validator in validators for name, signature in signatures
        if name == validator["name"] and _is_cosignature(validator, signature, text)
    })
    if validators and 3 * len(cosigners) <= 2 * len(validators):
        raise InvalidProof(f"only {len(cosigners)} of {len(validators)} validators have cosigned the checkpoint")
    return Checkpoint(int(found[1]), b64decode(found[2]), cosigners)


def _keys_for(block: int, ledger: str, named: Keys, trusted: Keys) -> Keys:
    """Returns the keys that may have signed a block. The first names the ledger, and each signed for the next."""
    keys = [*trusted, *named[len(trusted):]]
    for i, key in enumerate(keys):
        public = b64decode(key["public_key"])
        if i == 0:
            follows = hashlib.sha256(b"indenture/ledger/v1\n" + public).digest()[:16].hex() == ledger
        else:
            handover = f"indenture/executor-key/v1\n{ledger}\n{i + 1}\n{public.hex()}\n"
            follows = _verify(keys[i - 1], b64decode(key["handover"]), handover)
        if not follows:
            raise InvalidProof(f"key {i + 1} of the executor is not one of ledger {ledger}")
    first_blocks = {i: key["from_block"] for i, key in enumerate(trusted) if "from_block" in key}
    return [key for i, key in enumerate(keys) if first_blocks.get(i, 0) <= block < first_blocks.get(i + 1, block + 1)]


def _is_cosignature(validator: Mapping[str, Any], signature: bytes, text: str) -> bool:
    time = int.from_bytes(signature[:_TIME_BYTES], "big")
    return _verify(validator, signature[_TIME_BYTES:], f"cosignature/v1\ntime {time}\n{text}")


def _verify(key: Mapping[str, Any], signature: bytes, message: str) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(b64decode(key["public_key"])).verify(signature, message.encode())
    except InvalidSignature:
        return False
    return True
