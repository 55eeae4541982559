"""The encryption of stored secrets, as of format 2."""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from django.conf import settings
from django.db import models


def encrypt(data: bytes) -> str:
    secret = str(settings.SECRET_KEY).encode()
    key = HKDF(SHA256(), 32, salt=None, info=b"chaintune encryption").derive(secret)
    return Fernet(urlsafe_b64encode(key)).encrypt(data).decode()


class EncryptedField(models.TextField[str, str]):
    """A column of encrypted text. A migration reads and writes the encrypted form."""
