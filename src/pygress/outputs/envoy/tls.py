"""TLS contexts, and the SDS secrets that they name. A new certificate changes only its secret."""

import hashlib
from collections.abc import Sequence

from pygress.model.tls import Authority, BackendTls, Certificate, TlsParameters, TlsVersion
from pygress.outputs.envoy.profile import Profile
from pygress.outputs.envoy.sources import config_source
from pygress.outputs.envoy.wire import named, wrapped
from pygress.proto.envoy import Fields, encode, typed, typed_struct
from pygress.proto.wire import framed
from pygress.xds import SECRET, Resource

TLS = "envoy.extensions.transport_sockets.tls.v3."
# A filter chain that asks for client certificates sets these, and every other one removes them.
AUTHORITY_HEADER = "x-pygress-client-ca"
SUBJECT_HEADER = "x-pygress-client-subject"
DEFAULT_SECRET = "default/"  # no host name has a slash, so on-demand names cannot collide with ours

_SYSTEM_ROOTS = "/etc/ssl/certs/ca-certificates.crt"
_MAX_DEPTH = 100
_SECRET_NAME_FIELD = 1
_EXTENSIONS = "envoy.extensions.transport_sockets.tls."
_VERSIONS = {version: version.value.replace(".", "_") for version in TlsVersion}
# TLS 1.0 and 1.1 can use none of Envoy's default suites.
_WITH_CBC = tuple(
    f"ECDHE-{key}-{rest}"
    for rest in ("AES128-GCM-SHA256", "AES256-GCM-SHA384", "CHACHA20-POLY1305", "AES128-SHA", "AES256-SHA")
    for key in ("ECDSA", "RSA")
)
_WITH_RSA_EXCHANGE = (*_WITH_CBC, "AES128-GCM-SHA256", "AES256-GCM-SHA384", "AES128-SHA", "AES256-SHA")
# Envoy's defaults lack the larger curves, and signatures by P-521 and Ed25519 keys.
_CURVES = ("X25519", "P-256", "P-384", "P-521")
_POST_QUANTUM = "X25519MLKEM768"  # not offered to backends, as some fail on the long hello
_SIGNATURES = (
    *("ecdsa_secp256r1_sha256", "ecdsa_secp384r1_sha384", "ecdsa_secp521r1_sha512", "ed25519"),
    *(f"rsa_{padding}_sha{bits}" for padding in ("pss_rsae", "pkcs1") for bits in (256, 384, 512)),
    "rsa_pkcs1_sha1",
)


def secret_name(material: Certificate | Authority) -> str:
    kind = "certificate" if isinstance(material, Certificate) else "authority"
    refs = (material.secret, *(material.also_from if isinstance(material, Authority) else ()))
    names = (
        ref.qualified_name if ref.kind == "Secret" else f"{ref.kind}/{ref.qualified_name}" for ref in refs
    )
    return f"{kind}/{'+'.join(names)}"


def named_secrets(*materials: Certificate | Authority | None) -> list[tuple[str, Certificate | Authority]]:
    return [(secret_name(material), material) for material in materials if material]


def client_secret_name(authority: Authority) -> str:
    """It changes with the content, so a connection that was verified by the old one is told apart."""
    content = hashlib.sha256(authority.certificates + b"\0" + authority.revocations).hexdigest()
    return f"{secret_name(authority)}/{content[:32]}"


def authority_id(authority: Authority) -> str:
    return f"{client_secret_name(authority)}/{authority.max_depth}"


def secret_resource(name: str, material: Certificate | Authority) -> Resource:
    return Resource(SECRET, name, encode(TLS + "secret.Secret", {"name": name, **secret_fields(material)}))


def renamed(secret: Resource, name: str) -> Resource:
    content = secret.body.removeprefix(framed(_SECRET_NAME_FIELD, secret.name.encode()))
    return Resource(SECRET, name, framed(_SECRET_NAME_FIELD, name.encode()) + content)


def secret_fields(material: Certificate | Authority) -> Fields:
    if isinstance(material, Certificate):
        pair = {
            "certificate_chain": {"inline_bytes": material.chain},
            "private_key": {"inline_bytes": material.key.reveal()},
        }
        fields: Fields = {"tls_certificate": pair}
    else:
        revoked = {"crl": {"inline_bytes": material.revocations}} if material.revocations else {}
        fields = {"validation_context": {"trusted_ca": {"inline_bytes": material.certificates}, **revoked}}
    return fields


def sds(name: str, profile: Profile) -> Fields:
    return {"name": name, "sds_config": config_source(profile, SECRET, name)}


def on_demand_selector(mapper: str, settings: Fields, profile: Profile, held: Sequence[str] = ()) -> Fields:
    """For a common TLS context. `mapper` names the secret for a handshake, and `held` are fetched at once."""
    typed_mapper = {"@type": f"type.googleapis.com/{_EXTENSIONS}cert_mappers.{mapper}", **settings}
    config = {
        "config_source": config_source(profile, SECRET),
        "certificate_mapper": named(mapper.partition(".")[0], typed_mapper),
        **({"prefetch_secret_names": list(held)} if held else {}),
    }
    selector = typed_struct(_EXTENSIONS + "cert_selectors.on_demand_secret.v3.Config", config)
    return {"custom_tls_certificate_selector": named("on_demand", selector)}


def validation(authority: Authority, name: str, profile: Profile, demands: Fields) -> Fields:
    depth = {}
    if authority.max_depth is not None:  # Envoy counts the trust anchor too
        depth["max_verify_depth"] = wrapped(min(authority.max_depth + 1, _MAX_DEPTH))
    secret = sds(name, profile)
    return {
        "combined_validation_context": {
            "default_validation_context": demands | depth,
            "validation_context_sds_secret_config": secret,
        }
    }


def parameters(own: TlsParameters, gateway: TlsParameters) -> Fields:
    settled = own.over(gateway)
    minimum, maximum = settled.versions
    return {
        "tls_minimum_protocol_version": _VERSIONS[minimum],
        "tls_maximum_protocol_version": _VERSIONS[maximum],
        "cipher_suites": settled.ciphers or (_WITH_CBC if minimum < TlsVersion.V1_2 else ()),
        "ecdh_curves": (_POST_QUANTUM, *_CURVES),
        "signature_algorithms": _SIGNATURES,
    }


def backend_socket(tls: BackendTls, protocols: list[str], profile: Profile) -> Fields:
    usual = TlsParameters(ciphers=_WITH_RSA_EXCHANGE if tls.suits_old_servers else ())
    offered = parameters(tls.parameters, usual) | {"ecdh_curves": _CURVES}
    common: Fields = {"alpn_protocols": protocols, "tls_params": offered}
    if tls.certificate:
        common["tls_certificate_sds_secret_configs"] = [sds(secret_name(tls.certificate), profile)]
    names = [(kind, tls.expected_name) for kind in ("DNS", "IP_ADDRESS") if tls.expected_name]
    names += (("URI" if "://" in name else "DNS", name) for name in tls.alternative_names)
    demands = {
        "match_typed_subject_alt_names": [
            {"san_type": kind, "matcher": {"exact": name}} for kind, name in names
        ]
    }
    if tls.authority:
        common |= validation(tls.authority, secret_name(tls.authority), profile, demands)
    elif tls.trusts_system:
        common["validation_context"] = {"trusted_ca": {"filename": _SYSTEM_ROOTS}, **demands}
    renegotiates = tls.suits_old_servers and not protocols  # HTTP/2 forbids it
    fields = {"sni": tls.sni, "common_tls_context": common, "allow_renegotiation": renegotiates}
    return transport_socket(typed(TLS + "tls.UpstreamTlsContext", fields))


def transport_socket(context: Fields) -> Fields:
    return named("envoy.transport_sockets.tls", context)
