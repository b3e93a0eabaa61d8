"""Lets a TLS context read each certificate of our bundle only when a handshake needs it.

OpenSSL 3 takes some 50 ms to read a whole bundle, and an SDK's client makes up to three contexts. It can also look a
certificate up in a folder, by the hash of its name. So the bundle is spread into such a folder once, and a context that
is given the bundle gets the folder. It trusts the same certificates.
"""

from __future__ import annotations

import binascii
import os
from functools import lru_cache, wraps
from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_CERTIFICATE = rb"-----BEGIN CERTIFICATE-----([^-]+)-----END CERTIFICATE-----"
_VERSION, _UTF8_STRING, _SEQUENCE, _SET = 0xA0, 0x0C, 0x30, 0x31
#: The string types that OpenSSL folds before it hashes a name.
_ENCODINGS = {0x0C: "utf-8", 0x13: "latin-1", 0x14: "latin-1", 0x16: "latin-1", 0x1C: "utf-32-be", 0x1E: "utf-16-be"}


def _elements(der: bytes) -> Iterator[tuple[int, bytes]]:
    """The tag and content of each DER element."""
    at = 0
    while at < len(der):
        tag, size, at = der[at], der[at + 1], at + 2
        if size > 0x7F:
            size, at = int.from_bytes(der[at : at + size - 0x80], "big"), at + size - 0x80
        yield tag, der[at : at + size]
        at += size


def _element(tag: int, content: bytes) -> bytes:
    size = len(content).to_bytes((len(content).bit_length() + 7) // 8 or 1, "big")
    return bytes([tag] if len(content) < 0x80 else [tag, 0x80 + len(size)]) + size + content


def _folded(attribute: bytes) -> bytes:
    kind, (tag, value) = _elements(attribute)
    if tag in _ENCODINGS:
        tag, value = _UTF8_STRING, b" ".join(value.decode(_ENCODINGS[tag]).encode().lower().split())
    return _element(_SEQUENCE, _element(*kind) + _element(tag, value))


def subject_hash(der: bytes) -> str:
    """What `openssl x509 -subject_hash` prints."""
    import hashlib

    ((_, certificate),) = _elements(der)
    (_, signed), *_ = _elements(certificate)
    _serial, _algorithm, _issuer, _validity, subject, *_ = (one for tag, one in _elements(signed) if tag != _VERSION)
    parts = (sorted(_folded(attribute) for _, attribute in _elements(part)) for _, part in _elements(subject))
    name = b"".join(_element(_SET, b"".join(part)) for part in parts)
    return hashlib.new("sha1", name, usedforsecurity=False).digest()[3::-1].hex()


def _spread(bundle: str, folder: str) -> None:
    """The folder appears whole or not at all, since other processes may be doing the same."""
    import re
    import tempfile

    with open(bundle, "rb") as file:
        certificates = {found[0]: binascii.a2b_base64(found[1]) for found in re.finditer(_CERTIFICATE, file.read())}
    with tempfile.TemporaryDirectory(dir=os.path.dirname(bundle)) as spare:
        draft = os.path.join(spare, "draft")
        os.mkdir(draft)
        taken: list[str] = []
        for pem, der in certificates.items():
            name = subject_hash(der)
            with open(os.path.join(draft, f"{name}.{taken.count(name)}"), "wb") as copy:
                copy.write(pem + b"\n")
            taken.append(name)
        os.rename(draft, folder)


@lru_cache(maxsize=8)
def _folder_of(bundle: str) -> str | None:
    """None where there can be none, as in a read-only place. The bundle is then read as usual."""
    folder = f"{bundle}.d"
    try:
        if not os.path.isdir(folder):
            _spread(bundle, folder)
    except (OSError, ValueError, IndexError, TypeError):
        pass
    # OpenSSL reads the real disk, and a test may have faked `os`.
    is_there = import_module(os.name).access(folder, os.X_OK)
    # It takes the path as a list of folders.
    return folder if is_there and os.pathsep not in folder else None


def patch(ssl: Any) -> None:
    context_type = ssl.SSLContext
    load, load_defaults = context_type.load_verify_locations, context_type.set_default_verify_paths

    def takes_folder(context: Any, file: object) -> bool:
        bundle = os.environ.get("ERDO_CA_BUNDLE")
        is_ours = (os.fspath(file) if isinstance(file, os.PathLike) else file) == bundle
        folder = bundle and is_ours and _folder_of(bundle)
        if folder:
            load(context, capath=folder)
            context._erdo_unread = bundle
        return bool(folder)

    @wraps(load)
    def load_verify_locations(self: Any, cafile: Any = None, capath: Any = None, cadata: Any = None) -> None:
        if not takes_folder(self, cafile):
            load(self, cafile, capath, cadata)
        elif capath is not None or cadata is not None:
            load(self, None, capath, cadata)

    @wraps(load_defaults)
    def set_default_verify_paths(self: Any) -> None:
        paths = ssl.get_default_verify_paths()
        folders = os.environ.get(paths.openssl_capath_env, paths.openssl_capath)
        if not takes_folder(self, os.environ.get(paths.openssl_cafile_env)):
            load_defaults(self)
        elif folders:
            load(self, capath=folders)

    def reading_all_first(method: Any) -> Any:
        """These list only what has been read, and some libraries verify against that list."""

        @wraps(method)
        def listing(self: Any, *args: Any, **kwargs: Any) -> Any:
            bundle = vars(self).pop("_erdo_unread", None)
            if bundle:
                load(self, bundle)
            return method(self, *args, **kwargs)

        return listing

    context_type.load_verify_locations = load_verify_locations
    context_type.set_default_verify_paths = set_default_verify_paths
    context_type.get_ca_certs = reading_all_first(context_type.get_ca_certs)
    context_type.cert_store_stats = reading_all_first(context_type.cert_store_stats)
