"""Real certificates, since kubespray reads them with openssl and stand-ins check them."""

from __future__ import annotations

import datetime
import hashlib
import ipaddress
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa

PEM, PUBLIC_KEY = serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo


def write_key(path: Path, key: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o600)
    kind = serialization.PrivateFormat.TraditionalOpenSSL
    path.write_bytes(key.private_bytes(PEM, kind, serialization.NoEncryption()))


def quick_key() -> ec.EllipticCurvePrivateKey:
    return ec.generate_private_key(ec.SECP256R1())


def key_pair(stem: Path) -> None:
    key = quick_key()
    write_key(Path(f"{stem}.key"), key)
    Path(f"{stem}.pub").write_bytes(key.public_key().public_bytes(PEM, PUBLIC_KEY))


def alternative_name(name: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(name))
    except ValueError:
        return x509.DNSName(name)


def issue(
    stem: Path, subject: str, ca: Path | None = None, names: Sequence[str] = (), key: Any = None
) -> None:
    """Writes STEM.crt and STEM.key. With no `ca`, they are a CA's."""
    # kubespray reads the key of a cluster's CA with `openssl rsa`.
    key = key or (quick_key() if ca else rsa.generate_private_key(65537, 2048))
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


def pin(certificate: str) -> str:
    """As in kubeadm's --discovery-token-ca-cert-hash."""
    key = x509.load_pem_x509_certificate(certificate.encode()).public_key()
    return (
        "sha256:"
        + hashlib.sha256(key.public_bytes(serialization.Encoding.DER, PUBLIC_KEY)).hexdigest()
    )
