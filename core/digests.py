"""Names content by what it holds."""

import hashlib


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
