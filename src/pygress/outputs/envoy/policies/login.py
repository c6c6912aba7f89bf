"""Envoy's OAuth2 filter for one route. It hands the session's ID token on to the JWT filter."""

from collections.abc import Iterable, Iterator

from msgspec import structs

from pygress.model import regex
from pygress.model.credentials import ApiKeys, Carrier, Login, RequestField, TokenIssuer, Tokens
from pygress.model.guards import Authentication, IpAccess, Passwords
from pygress.model.matching import Comparison, Condition, Match, PathKind, PathMatch, Subject
from pygress.model.routes import Respond, Route
from pygress.model.text import Sensitive
from pygress.outputs.envoy import filters, tls
from pygress.outputs.envoy.filter_slot import filled_slot, running
from pygress.outputs.envoy.policies import addresses
from pygress.outputs.envoy.policies.tokens import http_uri
from pygress.outputs.envoy.profile import Profile
from pygress.outputs.envoy.wire import header_value, named, plain_format, text_digest
from pygress.proto.envoy import Fields, encode, typed, typed_struct
from pygress.xds import SECRET, Resource

ID_TOKEN = RequestField(Carrier.HEADER, "x-pygress-id-token")
ADDRESS_VERDICT = "x-pygress-address"
ADDRESS_CHECK = "auth_"  # the prefix of the address list's result, where that may suffice

_ORIGIN = "%REQ(x-forwarded-proto)%://%REQ(:authority)%"
_COOKIES = {
    "bearer_token": "access",
    "oauth_hmac": "session",
    "oauth_expires": "expires",
    "id_token": "id",
    "refresh_token": "refresh",
    "oauth_nonce": "nonce",
    "code_verifier": "verifier",
}
_COOKIE_CONFIGS = {f"{name}_cookie_config": {"same_site": "LAX"} for name in _COOKIES}
_BASIC = RequestField(Carrier.HEADER, "authorization", "Basic ")
# A page's own calls cannot follow a redirect to the provider, so they get 401.
_NOT_NAVIGATING = [
    {"name": "sec-fetch-mode", "string_match": {"safe_regex": {"regex": "cors|no-cors|websocket"}}}
]


def slot(login: Login, auth: Authentication, profile: Profile) -> Fields:
    passing, chain = list(map(_presented, other_ways(login, auth))), []
    if auth.any_suffices and login in auth.checks and auth.check(IpAccess):
        passing.append({"name": ADDRESS_VERDICT, "string_match": {"exact": "allowed"}})
        chain.append(named("address", _address_verdict()))
    config = _config(login, profile) | {
        "pass_through_matcher": passing,
        "preserve_authorization_header": len(auth.all_checks()) > 1 and not login.access_token_header,
    }
    chain.append(named("login", typed_struct(filters.HTTP + "oauth2.v3.OAuth2", {"config": config})))
    return filled_slot({"on_no_match": running(*chain)})


def other_ways(login: Login, auth: Authentication) -> Iterator[RequestField]:
    """A request with one of these is not sent to the provider. The auth script then judges it."""
    for check in auth.checks if auth.any_suffices and login in auth.checks else ():
        if isinstance(check, ApiKeys | Tokens):
            yield from check.all_fields()
        elif isinstance(check, Passwords):
            yield _BASIC


def id_token_issuer(login: Login) -> TokenIssuer:
    return TokenIssuer(login.issuer, login.keys, (login.client_id,), (ID_TOKEN,))


def emptied_cookies(login: Login) -> list[str]:
    domain = f"; Domain={login.cookie_domain}" if login.cookie_domain else ""
    return [f"{_cookie(login, part)}={domain}" for part in ("session", "refresh")]


def own_routes(routes: Iterable[Route]) -> Iterator[Route]:
    """For each login's two paths. The cookies tell logins apart, and leave other clients' requests alone."""
    for login, route in {login: route for route in routes if (login := login_of(route))}.items():
        matches = tuple(
            Match(PathMatch(PathKind.EXACT, path), (_has_cookie(_cookie(login, part)),))
            for path, part in (
                (login.callback_path, "nonce"),
                (login.sign_out_path, "session"),
                (login.sign_out_path, "refresh"),
            )
        )
        policies = (Authentication((login,)),)
        yield structs.replace(route, matches=matches, action=Respond(404), policies=policies)


def secrets_of(routes: Iterable[Route]) -> dict[str, Sensitive]:
    return {name: key for route in routes if (login := login_of(route)) for name, key in _secrets(login)}


def secret_resource(name: str, value: Sensitive) -> Resource:
    fields = {"name": name, "generic_secret": {"secret": {"inline_bytes": value.reveal()}}}
    return Resource(SECRET, name, encode(tls.TLS + "secret.Secret", fields))


def login_of(route: Route) -> Login | None:
    auth = route.policy(Authentication)
    return auth.check(Login) if auth else None


def _secrets(login: Login) -> tuple[tuple[str, Sensitive], ...]:
    return (f"login/{login.name}/client", login.client_secret), (
        f"login/{login.name}/cookies",
        login.cookie_key,
    )


def _cookie(login: Login, part: str) -> str:
    return f"pygress-{text_digest(login.name)[:8]}-{part}"


def _has_cookie(name: str) -> Condition:
    return Condition(Subject.HEADER, "cookie", Comparison.REGEX, f".*{name}.*")


def _config(login: Login, profile: Profile) -> Fields:
    """In JSON form."""
    client, cookies = (tls.sds(name, profile) for name, _ in _secrets(login))
    return {
        "authorization_endpoint": login.authorization_url,
        "token_endpoint": http_uri(login.token_endpoint),
        "end_session_endpoint": login.end_session_url,
        "auth_scopes": list(login.scopes),
        "auth_type": "URL_ENCODED_BODY" if login.secret_in_body else "BASIC_AUTH",
        "credentials": {
            "client_id": login.client_id,
            "token_secret": client,
            "hmac_secret": cookies,
            "cookie_names": {name: _cookie(login, part) for name, part in _COOKIES.items()},
            "cookie_domain": login.cookie_domain,
        },
        "cookie_configs": _COOKIE_CONFIGS,
        "token_cookie_chunking": {},
        "redirect_uri": plain_format(login.redirect_url) or _ORIGIN + plain_format(login.callback_path),
        "original_request_uri": _ORIGIN,
        "redirect_path_matcher": {"path": {"exact": login.callback_path}},
        "signout_path": {"path": {"exact": login.sign_out_path}},
        "deny_redirect_matcher": _NOT_NAVIGATING,
        "default_expires_in": "300s",
        "forward_bearer_token": bool(login.access_token_header),
        "forward_id_token": {"header": ID_TOKEN.name},
    }


def _presented(field: RequestField) -> Fields:
    name = regex.literal(field.name)
    header, pattern = {
        Carrier.HEADER: (field.name, f"(?i){regex.literal(field.prefix)}.+"),
        Carrier.PARAMETER: (":path", f".*[?&]{name}=[^&].*"),
        Carrier.COOKIE: ("cookie", f"(?:.*[;, ])?{name}=[^;].*"),
    }[field.carrier]
    return {"name": header, "string_match": {"safe_regex": {"regex": pattern}}}


def _address_verdict() -> Fields:
    result = f"%DYNAMIC_METADATA({addresses.RESULT_NAMESPACE}:{addresses.result_key(ADDRESS_CHECK)})%"
    edits = [{"append": header_value(ADDRESS_VERDICT, result)}]
    mutation = filters.HTTP + "header_mutation.v3.header_mutation.HeaderMutation"
    return typed(mutation, {"mutations": {"request_mutations": edits}})
