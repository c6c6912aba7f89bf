"""The reader of each built-in that is implemented, and what its line in the docs says."""

from collections.abc import Callable
from typing import NamedTuple

from pygress.frontends.higress.builtins import (
    ext_auth,
    keys,
    limits,
    oidc,
    responses,
    screens,
    tokens,
    transformer,
)
from pygress.frontends.higress.builtins.effects import Effects
from pygress.frontends.higress.builtins.reading import PluginReading
from pygress.model.credentials import ApiKeys, Tokens
from pygress.objects.fields import Fields


class WithConsumers(NamedTuple):
    """Its default configuration lists consumers, and its rules say which of them to `allow`."""

    read: Callable[[Fields, PluginReading], ApiKeys | Tokens]
    limits: str


class Standalone(NamedTuple):
    """A rule's configuration replaces the default."""

    read: Callable[[Fields, PluginReading], Effects]
    limits: str


READERS: dict[str, WithConsumers | Standalone] = {
    "key-auth": WithConsumers(keys.key_auth, "`X-HI-ORIGINAL-AUTH` is not read."),
    "basic-auth": WithConsumers(keys.basic_auth, "`encrypted` is unsupported."),
    "jwt-auth": WithConsumers(
        tokens.jwt_auth,
        "`enable_headers` is unsupported. `override: false` never keeps the client's own header. "
        "A valid token with no consumer's `claims` gets 403.",
    ),
    "ext-auth": Standalone(
        ext_auth.ext_auth,
        "`allowed_properties` is unsupported. A `regex` for header names may hold only `^`, `$`, `.*` and "
        "one list of alternatives. The service gets the cleaned path, and its 5xx page is not passed on. "
        "The client's own `allowed_upstream_headers` are removed; where `match_list` spares a request, only "
        "the `exact` ones.",
    ),
    "oidc": Standalone(
        oidc.oidc,
        "The issuer is called at its own URL, not through `service_name`. Of the cookie's settings only "
        "`cookie_secret` and one of `cookie_domains` count, so users log in once more after a move. "
        "`provider` must be `oidc`. Sign-out ignores `rd`.",
    ),
    "ip-restriction": Standalone(
        screens.ip_restriction,
        "Any client can write the header of `ip_source_type: header`, unless a proxy in front replaces it.",
    ),
    "request-block": Standalone(
        screens.request_block,
        "Texts are also sought in the cleaned and in the decoded path, and `block_regexp_urls` only in the "
        "cleaned one.",
    ),
    "cors": Standalone(
        responses.cors,
        "It replaces the route's CORS annotations. The browser judges methods and headers, from the lists in "
        "the answer. A `*` in a pattern stops at a colon.",
    ),
    "custom-response": Standalone(
        responses.custom_response,
        "The route's guards come first. A request that fits no route keeps its 404.",
    ),
    "key-rate-limit": Standalone(limits.key_rate_limit, "It counts in fixed windows, not in a bucket."),
    "cluster-key-rate-limit": Standalone(
        limits.cluster_key_rate_limit,
        "It counts in the store of `--redis`, not in that of its `redis` key. The consumer is the one whom "
        "a guard has admitted, never the client's `X-Mse-Consumer`.",
    ),
    "transformer": Standalone(
        transformer.transformer,
        "Bodies, `reroute`, and changes to `Host` or `:path` are unsupported. jwt-auth and oidc see the "
        "request unchanged. The gateway's own `X-Forwarded-*` and `X-Real-IP` are set afterwards.",
    ),
}
