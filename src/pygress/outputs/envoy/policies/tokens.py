"""Envoy's JWT filter for one route. It refuses nobody, and leaves what it found for tokens.lua."""

from collections.abc import Iterable

from msgspec import structs

from pygress.model.credentials import Carrier, Claims, RemoteUrl, TokenIssuer
from pygress.outputs.envoy import filters
from pygress.outputs.envoy.clusters import cluster_name
from pygress.outputs.envoy.filter_slot import filled_slot, running
from pygress.outputs.envoy.wire import duration, named, wrapped
from pygress.proto.envoy import Fields, typed

# Envoy fetches no keys for a token that it cannot verify. So such a token meets a second provider, which
# keeps them only this long, and a new key works at once.
_FRESH_KEYS_SECONDS = 2
_ANYONE: Fields = {"allow_missing_or_failed": {}}  # Envoy takes this last, once the others have ended


class Verifier:
    def __init__(self) -> None:
        self._providers: Fields = {}
        self.requirements: list[Fields] = []

    def add(self, issuers: Iterable[TokenIssuer]) -> list[list[str]]:
        """Tries them until one verifies. Returns the names under which each one's results are found."""
        alike = [structs.replace(each, claims=Claims(), consumer="", forwards_token=True) for each in issuers]
        names = {
            issuer: [self._provider(issuer, lifetime) for lifetime in _lifetimes(issuer)]
            for issuer in dict.fromkeys(alike)
        }
        tried = [{"provider_name": name} for own in names.values() for name in own]
        self.requirements.append({"requires_any": {"requirements": [*tried, _ANYONE]}})
        return [names[issuer] for issuer in alike]

    def slot(self) -> Fields:
        first, *others = self.requirements
        requirement = {"requires_all": {"requirements": self.requirements}} if others else first
        fields = {
            "providers": self._providers,
            "rules": [{"match": {"prefix": ""}, "requires": requirement}],
        }
        config = typed(filters.HTTP + "jwt_authn.v3.config.JwtAuthentication", fields)
        return filled_slot({"on_no_match": running(named("tokens", config))})

    def _provider(self, issuer: TokenIssuer, lifetime: int) -> str:
        name = str(len(self._providers))
        places = {carrier: [each for each in issuer.fields if each.carrier is carrier] for carrier in Carrier}
        self._providers[name] = {
            "issuer": issuer.issuer,
            "audiences": issuer.audiences,
            "from_headers": [
                {"name": each.name, "value_prefix": prefix}
                for each in places[Carrier.HEADER]
                for prefix in dict.fromkeys((each.prefix, each.prefix.lower()))
            ],
            "from_params": [each.name for each in places[Carrier.PARAMETER]],
            "from_cookies": [each.name for each in places[Carrier.COOKIE]],
            "forward": True,
            "clock_skew_seconds": issuer.clock_skew or 1,  # zero would be Envoy's default of a minute
            "payload_in_metadata": name,
            "failed_status_in_metadata": f"{name}!",
            **_keys(issuer, lifetime),
        }
        return name


def http_uri(remote: RemoteUrl) -> Fields:
    return {"uri": remote.url, "cluster": cluster_name(remote.backend), "timeout": duration(remote.timeout)}


def _lifetimes(issuer: TokenIssuer) -> tuple[int, ...]:
    is_cached = isinstance(issuer.keys, RemoteUrl) and issuer.keys_lifetime > _FRESH_KEYS_SECONDS
    return (issuer.keys_lifetime, _FRESH_KEYS_SECONDS) if is_cached else (issuer.keys_lifetime,)


def _keys(issuer: TokenIssuer, lifetime: int) -> Fields:
    """Remote keys are fetched by the first request that needs them, so no issuer holds up a route table."""
    if not isinstance(issuer.keys, RemoteUrl):
        return {"local_jwks": {"inline_bytes": issuer.keys.reveal()}}
    retry = {"num_retries": wrapped(1), "retry_back_off": {"base_interval": duration(0.05)}}
    fields = {"http_uri": http_uri(issuer.keys), "cache_duration": duration(lifetime), "retry_policy": retry}
    return {"remote_jwks": fields}
