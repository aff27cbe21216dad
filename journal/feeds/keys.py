"""Ed25519 keys as text. `cryptography` is slow to load, so only signing and checking do."""

import re
from hashlib import sha256

_PREFIX = "ed25519:"
PUBLIC = re.compile(_PREFIX + "[0-9a-f]{64}")


def public_of(secret: bytes) -> str:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    public = Ed25519PrivateKey.from_private_bytes(secret).public_key()
    return _PREFIX + public.public_bytes_raw().hex()


def sign(secret: bytes, message: bytes) -> str:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    return Ed25519PrivateKey.from_private_bytes(secret).sign(message).hex()


def has_signed(public: str, message: bytes, signature: str) -> bool:
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    try:
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(public.removeprefix(_PREFIX)))
        key.verify(bytes.fromhex(signature), message)
    except (InvalidSignature, ValueError):
        return False
    return True


def writer_of(public: str) -> str:
    """What stands for a key in the log."""
    return sha256(public.encode()).hexdigest()[:32]
