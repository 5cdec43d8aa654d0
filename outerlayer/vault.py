"""Secrets at rest: fingerprints, and the encryption and signing keys that derive from OUTERLAYER_SECRET_KEY."""

import base64
import hashlib
import hmac

from cryptography.fernet import Fernet, InvalidToken

from outerlayer.refusal import misconfigured


def fingerprint(token: str) -> str:
    """What is stored of a token that need only be recognised. Ours are long and random, so a fast hash is enough."""
    return hashlib.sha256(token.encode()).hexdigest()


class Vault:
    def __init__(self, secret_key: str) -> None:
        self._secret = secret_key.encode()
        self._fernet = Fernet(base64.urlsafe_b64encode(self.key_for("storage")))

    def key_for(self, purpose: str) -> bytes:
        """A signature made for one purpose is worth nothing for another."""
        return hmac.digest(self._secret, purpose.encode(), "sha256")

    def seal(self, secret: str) -> str:
        return self._fernet.encrypt(secret.encode()).decode()

    def open(self, sealed: str) -> str:
        try:
            return self._fernet.decrypt(sealed).decode()
        except InvalidToken:
            raise misconfigured(
                "A stored secret was encrypted under another OUTERLAYER_SECRET_KEY. Restore it."
            ) from None
