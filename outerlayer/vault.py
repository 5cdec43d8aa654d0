"""Encrypts the secrets that must be kept, and derives signing keys, all from OUTERLAYER_SECRET_KEY."""

import base64
import hmac

from cryptography.fernet import Fernet, InvalidToken

from outerlayer.refusal import misconfigured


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
