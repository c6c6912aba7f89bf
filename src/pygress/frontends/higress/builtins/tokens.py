"""jwt-auth."""

from msgspec import structs

from pygress.frontends.annotations.kinds import editable_header, header_name, line
from pygress.frontends.higress.builtins.reading import (
    CONSUMER_HEADER,
    PluginReading,
    each_of,
    entries,
    number,
    only_key,
    parsed,
    required,
    url_path,
)
from pygress.frontends.resolve.key_sets import key_set
from pygress.model.credentials import (
    BEARER,
    Carrier,
    ClaimHeader,
    Claims,
    Rejection,
    RemoteUrl,
    RequestField,
    TokenIssuer,
    Tokens,
)
from pygress.model.text import Sensitive
from pygress.objects.fields import Fields, Malformed

_CONSUMER_KEYS = (
    *("name", "issuer", "jwks", "remote_jwks", "jwks_cache_duration", "jwks_fetch_timeout", "claims"),
    *("from_headers", "from_params", "from_cookies", "claims_to_headers", "clock_skew_seconds", "keep_token"),
)
_USUAL_PLACES = (BEARER, RequestField(Carrier.PARAMETER, "access_token"))
_CHALLENGE = 'Bearer realm="MSE Gateway"'
_INVALID = (("www-authenticate", f'{_CHALLENGE}, error="invalid_token"'),)


def jwt_auth(config: Fields, reading: PluginReading) -> Tokens:
    reading.known(config, "consumers", "global_auth", "allow")
    if not (consumers := entries(config, "consumers")):
        raise Malformed((*config.path, "consumers"), "is required")
    return Tokens(
        tuple(_issuer(consumer, reading) for consumer in consumers),
        consumer_header=CONSUMER_HEADER,
        missing=Rejection(401, "Jwt missing", (("www-authenticate", _CHALLENGE),)),
        expired=Rejection(401, "Jwt expired", _INVALID),
        invalid=Rejection(401, "Jwt verification fails", _INVALID),
        forbidden=Rejection(403, "Access Denied"),
    )


def for_consumers(tokens: Tokens, allowed: tuple[str, ...] | None, is_go: bool) -> Tokens:
    """Those who are allowed go first, as consumers may share keys. Go says why only with a single one."""
    issuers = sorted(tokens.issuers, key=lambda issuer: issuer.consumer not in (allowed or ()))
    tokens = structs.replace(tokens, issuers=tuple(issuers), allowed=allowed)
    if is_go and len(allowed or ()) != 1:
        denied = tokens.forbidden
        return structs.replace(tokens, missing=denied, expired=denied, invalid=denied)
    return tokens


def _issuer(consumer: Fields, reading: PluginReading) -> TokenIssuer:
    reading.known(consumer, *_CONSUMER_KEYS)
    claims = consumer.text_map("claims")
    headers = tuple(_claim_header(entry, reading) for entry in entries(consumer, "claims_to_headers"))
    return TokenIssuer(
        parsed(consumer, "issuer", line) or "",
        _keys(consumer, reading),
        fields=_places(consumer, reading) or _USUAL_PLACES,
        claims=Claims(tuple((claim, (value,)) for claim, value in claims.items()), headers),
        consumer=required(consumer, "name", line),
        clock_skew=number(consumer, "clock_skew_seconds", 60),
        keys_lifetime=number(consumer, "jwks_cache_duration", 600, 1, 7 * 86400),
        forwards_token=consumer.flag("keep_token", True),
    )


def _keys(consumer: Fields, reading: PluginReading) -> Sensitive | RemoteUrl:
    if only_key(consumer, "jwks", "remote_jwks") == "jwks":
        return required(consumer, "jwks", lambda text: key_set(text.encode()))
    remote = consumer.child("remote_jwks")
    reading.known(remote, "service_name", "service_host", "service_port", "path")
    backend, host = reading.service(remote, 443)
    url = f"{'https' if backend.tls else 'http'}://{host}{required(remote, 'path', url_path)}"
    return RemoteUrl(url, backend, number(consumer, "jwks_fetch_timeout", 1500, 1, 60_000) / 1000)


def _places(consumer: Fields, reading: PluginReading) -> tuple[RequestField, ...]:
    places = []
    for entry in entries(consumer, "from_headers"):
        reading.known(entry, "name", "value_prefix")
        prefix = parsed(entry, "value_prefix", line) or ""
        places.append(RequestField(Carrier.HEADER, required(entry, "name", header_name), prefix))
    for key, carrier in (("from_params", Carrier.PARAMETER), ("from_cookies", Carrier.COOKIE)):
        places += (RequestField(carrier, name) for name in each_of(consumer, key, line))
    return tuple(places)


def _claim_header(entry: Fields, reading: PluginReading) -> ClaimHeader:
    reading.known(entry, "claim", "header", "override")
    claim, header = required(entry, "claim", line), required(entry, "header", editable_header)
    return ClaimHeader(claim, header, appends=not entry.flag("override", True))
