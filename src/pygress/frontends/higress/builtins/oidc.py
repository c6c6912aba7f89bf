"""oidc."""

import hmac
from urllib.parse import urlsplit

from msgspec import structs

from pygress.diagnostics import Effect
from pygress.frontends.annotations.kinds import line, words
from pygress.frontends.higress.builtins import match_list
from pygress.frontends.higress.builtins.effects import Effects
from pygress.frontends.higress.builtins.reading import (
    PluginReading,
    choice,
    each_of,
    parsed,
    required,
    url_path,
)
from pygress.frontends.resolve.login import discovered, login_at
from pygress.model.credentials import Login
from pygress.model.guards import Authentication
from pygress.model.text import Sensitive
from pygress.objects.fields import Fields, Malformed
from pygress.objects.openid import WantedIssuer

_KEYS = (
    *("client_id", "client_secret", "oidc_issuer_url", "redirect_url", "scope", "provider", "cookie_secret"),
    *("cookie_domains", "pass_authorization_header", "pass_access_token", *match_list.KEYS),
)
# With the values that say what the gateway does anyway.
_COOKIE_SETTINGS = {
    "cookie_path": "/",
    "cookie_secure": True,
    "cookie_httponly": True,
    "cookie_samesite": "lax",
}
_COOKIE_KEYS = (
    *_COOKIE_SETTINGS,
    *("cookie_name", "cookie_expire", "cookie_refresh", "cookie_csrf_per_request", "cookie_csrf_expire"),
)
_NEEDLESS_KEYS = ("service_name", "service_port", "service_host", "oidc_verifier_request_timeout")
_ACCESS_TOKEN = "x-forwarded-access-token"


def oidc(config: Fields, reading: PluginReading) -> Effects:
    reading.known(config, *_KEYS, *_COOKIE_KEYS, *_NEEDLESS_KEYS)
    choice(config, "provider", {"oidc": None}, "oidc")
    for key in _COOKIE_KEYS:
        if config.raw.get(key) not in (None, "", _COOKIE_SETTINGS.get(key)):
            reading.note(
                (*config.path, key), "is unsupported: the gateway sets its own cookies", Effect.IGNORED
            )
    redirect_url = required(config, "redirect_url", line)
    scopes = words((parsed(config, "scope", line) or "openid email profile").replace(";", " "))
    login = _login(config, reading)
    # Rules may have clients of their own, and a client several callbacks.
    name = f"{login.name}/{login.issuer}/{login.client_id}/{redirect_url}"
    cookie_key = hmac.digest(login.cookie_key.reveal(), config.text("cookie_secret").encode(), "sha256")
    login = structs.replace(
        login,
        name=name,
        cookie_key=Sensitive(cookie_key.hex().encode()),
        scopes=tuple(dict.fromkeys(("openid", *scopes))),
        redirect_url=redirect_url if "://" in redirect_url else "",
        callback_path=required(config, "redirect_url", lambda url: url_path(urlsplit(url).path)),
        cookie_domain=_cookie_domain(config),
        id_token_header="authorization" if config.flag("pass_authorization_header", True) else "",
        access_token_header=_ACCESS_TOKEN if config.flag("pass_access_token") else "",
    )
    selection = match_list.selection(config, reading, filter(None, [login.access_token_header]))
    return Effects((Authentication((), always=(login,)),), selection=selection)


def _login(config: Fields, reading: PluginReading) -> Login:
    client = required(config, "client_id", line), Sensitive(required(config, "client_secret", line).encode())

    def at_issuer(url: str) -> Login:
        provider = discovered(WantedIssuer(reading.ref, url), reading.lookup)
        return login_at(provider, client, None, reading.lookup, reading.ref)

    return required(config, "oidc_issuer_url", at_issuer)


def _cookie_domain(config: Fields) -> str:
    key = "cookie_domains"
    domains = words(config.text(key)) if isinstance(config.raw.get(key), str) else each_of(config, key, line)
    if len(domains) > 1:
        raise Malformed((*config.path, key), "may name only one domain; give each a rule of its own")
    return domains[0].removeprefix(".") if domains else ""
