"""API keys, tokens and logins. Envoy's filters verify, and the auth script decides and tells the backend."""

import hashlib
from collections.abc import Iterator
from functools import lru_cache

from msgspec import structs

from pygress.model.credentials import (
    BEARER,
    ApiKeys,
    CallerCheck,
    Carrier,
    Claims,
    Login,
    Rejection,
    RequestField,
    Tokens,
)
from pygress.model.guards import Authentication
from pygress.model.text import Sensitive
from pygress.outputs.envoy import filters
from pygress.outputs.envoy.draft import Draft
from pygress.outputs.envoy.policies import login, tokens
from pygress.proto.envoy import Fields


def caller_checks(auth: Authentication, draft: Draft) -> Fields:
    """The settings of callers.lua."""
    verifier = tokens.Verifier()
    checks = auth.caller_checks()
    rendered = [
        _login(check, auth, verifier)
        if isinstance(check, Login)
        else _check(check, f"secret:{number}:", verifier, draft)
        for number, check in enumerate(checks)
    ]
    if verifier.requirements:
        draft.filter_configs[filters.TOKENS] = verifier.slot()
    if own := auth.check(Login):
        draft.filter_configs[filters.LOGIN] = login.slot(own, auth, draft.profile)
    alternatives = len(checks) - len(auth.always) if auth.any_suffices else 0
    fields = (each for check in checks if not isinstance(check, Login) for each in check.all_fields())
    names = {name for check in checks for name in _identity_headers(check) if name}
    return {
        "alternatives": rendered[:alternatives],
        "required": rendered[alternatives:],
        "identity_headers": sorted(names),
        "unlogged": [field_settings(each) for each in fields if each.carrier is Carrier.PARAMETER],
    }


def field_settings(field: RequestField) -> Fields:
    return {"carrier": field.carrier.value, "name": field.name, "prefix": field.prefix}


def rejection_settings(rejection: Rejection) -> Fields:
    headers = {":status": str(rejection.status)} | ({"content-type": "text/plain"} if rejection.body else {})
    return {"headers": headers | dict(rejection.headers), "body": rejection.body}


def key_digest(key: Sensitive) -> str:
    return hashlib.sha256(key.reveal()).hexdigest()


def _check(check: ApiKeys | Tokens, members: str, verifier: tokens.Verifier, draft: Draft) -> Fields:
    common: Fields = {"header": check.consumer_header} if check.consumer_header else {}
    for name, member in structs.asdict(check).items():
        common |= {name: rejection_settings(member)} if isinstance(member, Rejection) else {}
    if isinstance(check, Tokens):
        allowed = {} if check.allowed is None else {"allowed": list(check.allowed)}
        return common | allowed | _tokens(check, verifier)
    draft.script(filters.AUTH).update((members + lead, owners) for lead, owners in _owners(check).items())
    fields = list(map(field_settings, check.all_fields()))
    return common | {"kind": "keys", "fields": fields, "members": members, "forwards": check.forwards_key}


@lru_cache(maxsize=16)
def _owners(keys: ApiKeys) -> dict[str, str]:
    """A line for each key and field, by the digest's first digit. Envoy copies them all for each request,
    which costs little only while they are a few texts.
    """
    positions = {field: position for position, field in enumerate(keys.all_fields(), 1)}
    lines: dict[str, list[str]] = {}
    for consumer in keys.consumers:
        sign = "+" if keys.allowed is None or consumer.name in keys.allowed else "-"
        owner = sign + consumer.name.replace("\n", " ")
        for digest in map(key_digest, consumer.keys):
            for field in consumer.fields or keys.fields:
                lines.setdefault(digest[0], []).append(f"\n{positions[field]}:{digest}{owner}")
    return {lead: "".join(own) for lead, own in lines.items()}


def _tokens(check: Tokens, verifier: tokens.Verifier) -> Fields:
    issuers = [
        {
            "providers": providers,
            "fields": list(map(field_settings, issuer.fields)),
            "claims": _claims(issuer.claims),
            "forwards": issuer.forwards_token,
            **({"consumer": issuer.consumer} if issuer.consumer else {}),
        }
        for issuer, providers in zip(check.issuers, verifier.add(check.issuers), strict=True)
    ]
    return {"kind": "tokens", "issuers": issuers}


def _login(check: Login, auth: Authentication, verifier: tokens.Verifier) -> Fields:
    headers = {"id_header": check.id_token_header, "access_header": check.access_token_header}
    return {
        "kind": "login",
        "providers": verifier.add([login.id_token_issuer(check)])[0],
        "field": field_settings(login.ID_TOKEN),
        "other_ways": list(map(field_settings, login.other_ways(check, auth))),
        "bearer": field_settings(BEARER),
        "claims": _claims(check.claims),
        "cookies": login.emptied_cookies(check),
        **{key: name for key, name in headers.items() if name},
    }


def _claims(claims: Claims) -> Fields:
    return {
        "required": [{"claim": claim, "values": list(values)} for claim, values in claims.required],
        "headers": [structs.asdict(each) for each in claims.headers],
    }


def _identity_headers(check: CallerCheck) -> Iterator[str]:
    if isinstance(check, Login):
        yield from {check.id_token_header, check.access_token_header} - {BEARER.name}
        yield from (
            login.ID_TOKEN.name,
            login.ADDRESS_VERDICT,
            *(each.header for each in check.claims.headers),
        )
        return
    yield check.consumer_header
    if isinstance(check, Tokens):
        yield from (each.header for issuer in check.issuers for each in issuer.claims.headers)
