import base64
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, utils

from .exact import write_json


@dataclass(frozen=True)
class Signer:
    """Signs with an account's key, which may stay in a KMS or an HSM."""

    algorithm: Literal["EdDSA", "ES256"]
    # Returns 64 bytes. For ES256 those are r and then s, over the SHA-256 of the data.
    sign: Callable[[bytes], bytes]


def signer_from_pem(pem: str | bytes, password: bytes | None = None) -> Signer:
    """Takes a private Ed25519 or P-256 key in PEM, as `indenture keygen` writes it."""
    key = serialization.load_pem_private_key(pem.encode() if isinstance(pem, str) else pem, password)
    if isinstance(key, ed25519.Ed25519PrivateKey):
        return Signer("EdDSA", key.sign)
    if isinstance(key, ec.EllipticCurvePrivateKey) and isinstance(key.curve, ec.SECP256R1):
        return _p256_signer(key)
    raise ValueError("a key must be Ed25519 or P-256")


def _p256_signer(key: ec.EllipticCurvePrivateKey) -> Signer:
    def sign(data: bytes) -> bytes:
        halves = utils.decode_dss_signature(key.sign(data, ec.ECDSA(hashes.SHA256())))
        return b"".join(half.to_bytes(32, "big") for half in halves)

    return Signer("ES256", sign)


def sign_claims(signer: Signer, claims: Mapping[str, object], lifetime_seconds: int) -> str:
    """Returns claims as a compact JWS that expires."""
    parts = {"alg": signer.algorithm}, dict(claims, exp=int(time.time()) + lifetime_seconds)
    signed = ".".join(_base64url(write_json(part).encode()) for part in parts)
    return f"{signed}.{_base64url(signer.sign(signed.encode()))}"


def _base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")
