"""The certificates of the gateway's HTTPS."""

from __future__ import annotations

import datetime
import ipaddress
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PEM = serialization.Encoding.PEM


def write_key(path: Path, key: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o600)
    kind = serialization.PrivateFormat.TraditionalOpenSSL
    path.write_bytes(key.private_bytes(PEM, kind, serialization.NoEncryption()))


def alternative_name(name: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(name))
    except ValueError:
        return x509.DNSName(name)


def issue(stem: Path, subject: str, ca: Path | None = None, names: Sequence[str] = ()) -> None:
    """Writes STEM.crt and STEM.key. With no `ca`, they are a CA's."""
    key: Any = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, subject[:64])])
    issuer, signer = name, key
    if ca:
        issuer = x509.load_pem_x509_certificate(Path(f"{ca}.crt").read_bytes()).subject
        signer = serialization.load_pem_private_key(Path(f"{ca}.key").read_bytes(), None)
    now = datetime.datetime.now(datetime.timezone.utc)
    builder = (
        x509.CertificateBuilder(issuer, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - datetime.timedelta(days=1))
        .not_valid_after(now + datetime.timedelta(days=3650))
        .add_extension(x509.BasicConstraints(not ca, None), True)
        .add_extension(x509.KeyUsage(True, False, False, False, False, not ca, *[False] * 3), True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)
        .add_extension(
            x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), False
        )
    )
    if names:
        alternatives = [alternative_name(name) for name in dict.fromkeys(names)]
        builder = builder.add_extension(x509.SubjectAlternativeName(alternatives), False)
    write_key(Path(f"{stem}.key"), key)
    Path(f"{stem}.crt").write_bytes(builder.sign(signer, hashes.SHA256()).public_bytes(PEM))
