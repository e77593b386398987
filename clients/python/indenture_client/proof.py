"""Checks proofs with no connection. The manual's page on formats describes what is hashed and signed."""

import hashlib
import re
from base64 import b64decode
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .checkpoint import Keys, open_checkpoint
from .errors import InvalidProof
from .exact import parse_json

_HEADER = {"kind": "", "audience": None, "action": 0, "index": 0, "contract": "", "name": ""}


@dataclass(frozen=True)
class Proved:
    # The public part of the receipt.
    receipt: dict[str, Any]
    # The sealed parts that the proof reveals, each with its kind and its value.
    parts: list[dict[str, Any]]
    cosigners: list[str]


def verify_proof(proof: Mapping[str, Any], ledger: str, validators: Keys = (), executor_keys: Keys = ()) -> Proved:
    """Returns what a proof proves of the ledger with that id, or raises InvalidProof.

    Of any validators that are given, more than two thirds must have cosigned. With executor_keys, a key that has been
    replaced counts only for the blocks of its time. The answer to GET /v1/ledger has both.
    """
    try:
        named = proof.get("executor_keys", [])
        checkpoint = open_checkpoint(proof["checkpoint"], ledger, named, executor_keys, validators)
        leaf, path = b64decode(proof["leaf"]), [b64decode(sibling) for sibling in proof["path"]]
        if _root_of(leaf, proof["index"], checkpoint.size, path) != checkpoint.root:
            raise InvalidProof(f"the receipt is not at position {proof['index']} of the log that was signed")
        receipt, parts = parse_json(leaf), proof.get("parts", [])
        if parts and _sha256(b"indenture/sealed/v1\n", *map(_hash_of, parts)).hex() != receipt.get("sealed"):
            raise InvalidProof("the parts are not those of the receipt")
        revealed = [_reveal(part) for part in parts if part.get("kind") and part.get("value")]
        if not all(_may_hold(receipt, part) for part in revealed):
            raise InvalidProof("no action of the receipt can have made a part that is revealed")
        return Proved(receipt, revealed, checkpoint.cosigners)
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError) as cause:
        raise InvalidProof(f"the proof is malformed: {cause!r}") from cause


def _sha256(*pieces: bytes) -> bytes:
    return hashlib.sha256(b"".join(pieces)).digest()


def _root_of(leaf: bytes, place: int, size: int, path: list[bytes]) -> bytes:
    """Follows an audit path, as RFC 9162 says in section 2.1.3.2."""
    last, digest = size - 1, _sha256(b"\0", leaf)
    if not 0 <= place <= last:
        raise InvalidProof("the position is outside the log")
    for sibling in path:
        if last == 0 or len(sibling) != len(digest):
            raise InvalidProof("the path does not fit the log")
        is_right = place % 2 == 1 or place == last
        digest = _sha256(b"\1", sibling, digest) if is_right else _sha256(b"\1", digest, sibling)
        while is_right and place % 2 == 0 and place > 0:
            place, last = place // 2, last // 2
        place, last = place // 2, last // 2
    if last != 0:
        raise InvalidProof("the path does not fit the log")
    return digest


def _header_of(part: Mapping[str, Any]) -> dict[str, Any]:
    return {name: part.get(name, default) for name, default in _HEADER.items()}


def _reveal(part: Mapping[str, Any]) -> dict[str, Any]:
    return {**_header_of(part), "value": parse_json(b64decode(part["value"]))}


def _may_hold(receipt: Mapping[str, Any], part: Mapping[str, Any]) -> bool:
    """Validators cosign a part's hash unseen, unless the receipt calls for their votes."""
    ran, executed = [action["receiver"] for action in receipt["actions"]], receipt["status"] == "executed"
    if part["kind"] in ("args", "event", "result"):
        return bool(ran[part["action"]] == part["contract"] and (executed or part["kind"] == "args"))
    if part["kind"] != "write":
        return True
    derived = re.match(r"sys\.(?:index/|schedule/(?:action|due:[^:]*):)([^:]*)", f"{part['contract']}/{part['name']}")
    owner = derived[1] if derived else part["contract"]
    if not owner.startswith("sys.") and owner not in receipt["sealed_by"]:
        return False
    if part["contract"] == "sys.schedule" and receipt["auth"] == "schedule" and owner == receipt["sender"]:
        return bool(executed or part["value"] is None)
    return bool(executed) and any(name == owner or name.startswith("sys.") and name != "sys.erasure" for name in ran)


def _hash_of(part: Mapping[str, Any]) -> bytes:
    if not part.get("kind"):
        return _sized(part["hash"], 32)
    if part.get("value"):
        digest = _sha256(_sized(part["salt"], 16), b64decode(part["value"]))
    else:
        digest = _sized(part["digest"], 32)
    header = _header_of(part)
    audience = "" if header["audience"] is None else ",".join(header["audience"]) or "-"
    fields = [field.encode() for field in (header["kind"], audience, header["contract"], header["name"])]
    places = [int.to_bytes(header[name], 4, "big") for name in ("action", "index")]
    return _sha256(b"indenture/part/v1\n", digest, *places, *(len(f).to_bytes(4, "big") + f for f in fields))


def _sized(text: str, length: int) -> bytes:
    """With any other length, bytes could move between a salt and its value, or from one hash to the next."""
    decoded = bytes.fromhex(text)
    if len(decoded) != length:
        raise InvalidProof("a part's hash or salt has the wrong length")
    return decoded
