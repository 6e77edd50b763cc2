"""Encrypting values for the records, with a key that lies in the home and never among them."""

import hmac
import json
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken

from meshkit_host._base.errors import StoreError
from meshkit_host._base.home import KEY_FILE, write_private
from meshkit_host._store.schema import Json

_REMEDY = (
    "set MONAD_HOME to the home that wrote them, or copy the key from its backup, "
    "or if it is lost for good, run `meshkit reset-key`"
)


class Cipher:
    """Encrypts and decrypts JSON objects with one home's key."""

    def __init__(self, home: Path, *, create: bool = False) -> None:
        """Read the home's key. With `create`, make one first if it has none."""
        self._path = path = home / KEY_FILE
        try:
            if create and not path.exists():
                write_private(path, Fernet.generate_key().decode(), replace=False)
            self._key = path.read_text(encoding="utf-8-sig").strip()
            self._fernet = Fernet(self._key)
        except FileNotFoundError:
            raise StoreError(
                f"agents' secrets in the records are encrypted, and their key {path} is missing; "
                f"{_REMEDY}"
            ) from None
        except OSError as exc:
            raise StoreError(
                f"can't use the key {path}: {exc.strerror}; check its owner and its disk"
            ) from exc
        except ValueError:
            raise StoreError(f"the key {path} is damaged; {_REMEDY}") from None

    def encrypt(self, document: Json) -> str:
        """Return text that only this key can read, and that nobody can change unnoticed."""
        return self._fernet.encrypt(json.dumps(document).encode()).decode()

    def sign(self, text: str) -> str:
        """Return what only a holder of this key can work out from `text`."""
        return hmac.digest(self._key.encode(), text.encode(), "sha256").hex()

    def decrypt(self, encrypted: str) -> Json:
        """Return what `encrypt` was given. Raises `StoreError` if that had another key."""
        try:
            document: Json = json.loads(self._fernet.decrypt(encrypted))
        except (InvalidToken, ValueError):
            raise StoreError(
                f"{self._path} isn't the key that agents' secrets in the records are encrypted "
                f"with; {_REMEDY}"
            ) from None
        return document
