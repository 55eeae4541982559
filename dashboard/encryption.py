"""Encrypts the few secrets that must be kept, under a key that is not in the database."""

from base64 import urlsafe_b64encode
from collections.abc import Sequence
from typing import Any, NamedTuple

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from django.conf import settings
from django.db import models
from django.db.models.query_utils import DeferredAttribute

from dashboard import data_folder
from summarizer.errors import InputError


class LostKeyError(InputError):
    def __init__(self) -> None:
        super().__init__(
            "The saved password or API key was encrypted under another secret key. Enter it again, "
            "or restore CHAINTUNE_SECRET_KEY or the data folder's secret-key file. Servers that "
            "share a database need the same key."
        )


def encrypt(data: bytes) -> str:
    return _fernet(str(settings.SECRET_KEY)).encrypt(data).decode()


def decrypt(token: str) -> bytes:
    # The generated key still opens what was stored before CHAINTUNE_SECRET_KEY was set.
    keys = filter(None, [str(settings.SECRET_KEY), data_folder.stored_key()])
    try:
        return MultiFernet(map(_fernet, keys)).decrypt(token.encode())
    except InvalidToken:
        raise LostKeyError from None


def _fernet(secret: str) -> Fernet:
    """Derive a key for this use alone, since the same secret also signs sessions."""
    key = HKDF(SHA256(), 32, salt=None, info=b"chaintune encryption").derive(secret.encode())
    return Fernet(urlsafe_b64encode(key))


class _Encrypted(NamedTuple):
    token: str


class _Decrypting(DeferredAttribute):
    def __get__(self, instance: Any, cls: Any = None) -> Any:
        value = super().__get__(instance, cls)
        return decrypt(value.token).decode() if isinstance(value, _Encrypted) else value

    def __set__(self, instance: models.Model, value: object) -> None:
        instance.__dict__[self.field.attname] = value


class EncryptedField(models.TextField[str, str]):
    """Text that is stored encrypted.

    It is decrypted only on use, so that a row whose key is lost can be listed, saved and deleted.
    """

    descriptor_class = _Decrypting

    def deconstruct(self) -> tuple[str, str, Sequence[Any], dict[str, Any]]:
        """Have migrations name a frozen copy of this class, so that they import no living code."""
        name, _, args, options = super().deconstruct()
        return name, "dashboard.migrations._frozen.encryption.EncryptedField", args, options

    def from_db_value(self, value: str | None, *_: object) -> _Encrypted | str | None:
        return _Encrypted(value) if value else value

    def pre_save(self, model_instance: models.Model, add: bool) -> Any:
        return model_instance.__dict__[self.attname]

    def get_prep_value(self, value: _Encrypted | str | None) -> str | None:
        if isinstance(value, _Encrypted):
            return value.token
        return encrypt(value.encode()) if value else value
