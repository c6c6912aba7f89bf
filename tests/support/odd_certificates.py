"""Certificates that OpenSSL reads and Envoy refuses."""

import functools
import subprocess
import tempfile
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.authority import Party

_P256 = "-newkey ec -pkeyopt ec_paramgen_curve:P-256"
_OPTIONS = {
    "long exponent": f"-newkey rsa:2048 -pkeyopt rsa_keygen_pubexp:{2**40 + 1}",
    "short key": "-newkey rsa:1024",
    "explicit curve": f"{_P256} -pkeyopt ec_param_enc:explicit",
    "rare curve": "-newkey ec -pkeyopt ec_paramgen_curve:secp256k1",
    "no signing": f"{_P256} -addext keyUsage=keyAgreement",
    "pss": "-newkey rsa-pss -pkeyopt rsa_keygen_bits:2048",
    "nameless": _P256,
}
ODDITIES = (*_OPTIONS, "damaged")


@functools.cache
def odd_pair(oddity, host):
    """The data of a TLS Secret."""
    if oddity == "damaged":
        return _damaged(host)
    subject = "/O=nobody" if oddity == "nameless" else f"/CN={host}"
    with tempfile.TemporaryDirectory() as folder:
        command = f"openssl req -x509 -nodes -days 2 -subj {subject} -out tls.crt -keyout tls.key"
        subprocess.run(f"{command} {_OPTIONS[oddity]}".split(), cwd=folder, check=True, capture_output=True)
        return {name: Path(folder, name).read_text() for name in ("tls.crt", "tls.key")}


def _damaged(host):
    party = Party(host, key=rsa.generate_private_key(65537, 2048))
    good = party.key.private_numbers()
    bad = rsa.RSAPrivateNumbers(
        good.p, good.q, good.d + 2, good.dmp1, good.dmq1, good.iqmp, good.public_numbers
    )
    party.key = bad.private_key(unsafe_skip_rsa_key_validation=True)
    return party.pair
