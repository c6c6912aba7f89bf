"""OpenID discovery. Nothing beyond this module is imported until an object may need it."""

from collections.abc import Callable

from pygress.diagnostics import Code, Diagnostic, Effect, Ref
from pygress.objects.openid import KINDS_WITH_ISSUERS, OpenIdProvider, ProviderMetadata, wanted_issuers
from pygress.sources.following import Following, Workers
from pygress.sources.store import Store

SOURCE = "openid"


def discoveries(store: Store, may_use_loopback: Callable[[Ref], bool]) -> list[Following]:
    def start() -> Workers:
        from pygress.sources.openid.discovery import Discoverers

        return Discoverers(store, SOURCE, may_use_loopback)

    return [Following(store, kind, None, start) for kind in KINDS_WITH_ISSUERS]


def assume_providers(store: Store) -> None:
    """For one-off commands, which call nobody: the issuer's own address stands in for each endpoint."""
    for obj in (obj for kind in KINDS_WITH_ISSUERS for obj in store.of_kind(kind)):
        for wanted in wanted_issuers(obj):
            url = wanted.url
            store.put(SOURCE, OpenIdProvider(wanted.ref, ProviderMetadata(url, url, url, url)))
            message = "only a running gateway discovers the issuer's endpoints"
            store.report(wanted.ref, [Diagnostic(Code.ISSUER_DOWN, obj.ref, (), message, Effect.NONE)])
