"""A login, from what its provider says of itself."""

import hmac

from pygress.diagnostics import Ref
from pygress.frontends.resolve.lookup import Lookup
from pygress.frontends.resolve.remote_urls import remote_url
from pygress.model.credentials import Login
from pygress.model.text import Sensitive
from pygress.model.tls import Authority
from pygress.objects.openid import OpenIdProvider, ProviderMetadata, WantedIssuer


class Undiscovered(ValueError):
    """Its words follow the name of the issuer's field."""


def discovered(wanted: WantedIssuer, lookup: Lookup) -> ProviderMetadata:
    provider = lookup.find(OpenIdProvider, wanted.ref.namespace, wanted.ref.name)
    if provider is None or provider.metadata is None:
        raise Undiscovered(
            f"cannot be discovered: {provider.problem if provider else 'it has not answered yet'}"
        )
    return provider.metadata


def login_at(
    provider: ProviderMetadata,
    client: tuple[str, Sensitive],
    authority: Authority | None,
    lookup: Lookup,
    owner: Ref,
) -> Login:
    """With the defaults. Every replica derives the same cookie key. Raises ValueError."""
    if not (provider.authorization_endpoint and provider.token_endpoint):
        raise ValueError("has no authorization or token endpoint")
    name, (client_id, secret) = f"{owner.kind}/{owner.qualified_name}", client
    purpose = f"pygress session\n{name}\n{provider.issuer}\n{client_id}".encode()
    methods = provider.token_endpoint_auth_methods_supported
    return Login(
        name,
        provider.issuer,
        client_id,
        secret,
        Sensitive(hmac.digest(secret.reveal(), purpose, "sha256").hex().encode()),
        provider.authorization_endpoint,
        remote_url(provider.token_endpoint, authority, lookup, owner),
        remote_url(provider.jwks_uri, authority, lookup, owner),
        provider.end_session_endpoint,
        secret_in_body="client_secret_post" in methods and "client_secret_basic" not in methods,
    )
