"""The sections of one RoutePolicy, as parts of the model."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from msgspec import structs

from pygress.diagnostics import Code, Diagnostic, Effect, Field, Ref, quoted
from pygress.frontends.resolve.certificates import read_authority
from pygress.frontends.resolve.key_sets import key_set
from pygress.frontends.resolve.login import Undiscovered, discovered, login_at
from pygress.frontends.resolve.lookup import Lookup
from pygress.frontends.resolve.remote_urls import remote_url
from pygress.frontends.resolve.route_policies import PolicyEffects, TranslatedPolicy
from pygress.model import credentials
from pygress.model.backends import CheckProtocol, Ejection, HealthCheck
from pygress.model.credentials import Carrier, ClaimHeader, Claims, RequestField
from pygress.model.quotas import Allowance, Caller, Quota
from pygress.model.text import Sensitive
from pygress.model.tls import Authority
from pygress.objects import route_policy as specs
from pygress.objects.core import Secret
from pygress.objects.fields import scalar_text
from pygress.objects.gateway_api.schema import seconds
from pygress.objects.openid import ProviderMetadata, WantedIssuer

T = TypeVar("T")

MOST_KEYS = 5000

_API_KEY = RequestField(Carrier.HEADER, "x-api-key")
_CARRIERS = {"header": Carrier.HEADER, "query": Carrier.PARAMETER, "cookie": Carrier.COOKIE}
_CONSUMER_NAME = re.compile(r"[-.\w]{1,253}", re.ASCII)


class _Broken(Exception):
    def __init__(self, diagnostic: Diagnostic) -> None:
        self.diagnostic = diagnostic


def translate_policy(policy: specs.RoutePolicy, lookup: Lookup) -> TranslatedPolicy:
    reader = _Sections(policy.ref, lookup)
    for problem in policy.problems:
        effect = Effect.ROUTE_DENIED if problem.is_fatal else Effect.IGNORED
        reader.diagnostics.append(
            Diagnostic(Code.BAD_VALUE, policy.ref, problem.field, problem.message, effect)
        )
    spec = policy.spec
    try:
        checks = (
            reader.api_keys(spec.api_key) if spec.api_key else None,
            reader.tokens(spec.jwt) if spec.jwt else None,
            reader.login(spec.oidc) if spec.oidc else None,
        )
    except _Broken as error:
        return TranslatedPolicy(PolicyEffects(), (*reader.diagnostics, error.diagnostic))
    effects = PolicyEffects(
        tuple(check for check in checks if check),
        (reader.quota(spec.rate_limit),) if spec.rate_limit else (),
        _health_check(spec.health_check) if spec.health_check else None,
        _ejection(spec.ejection) if spec.ejection else None,
    )
    return TranslatedPolicy(effects, tuple(reader.diagnostics))


class _Sections:
    def __init__(self, ref: Ref, lookup: Lookup) -> None:
        self._ref, self._lookup = ref, lookup
        self.diagnostics: list[Diagnostic] = []

    def api_keys(self, spec: specs.ApiKeySpec) -> credentials.ApiKeys:
        consumers = self._secret(("apiKey", "secret"), spec.secret, _consumers)
        for name in sorted(set(spec.consumers) - {consumer.name for consumer in consumers}):
            problem = f"names {quoted(name)}, who has no key in the Secret"
            self.diagnostics.append(
                self._finding(Code.BAD_VALUE, ("apiKey", "consumers"), problem, Effect.IGNORED)
            )
        fields, header = _fields(spec) or (_API_KEY,), spec.consumer_header.lower()
        return credentials.ApiKeys(consumers, fields, spec.consumers or None, header, spec.forward)

    def tokens(self, spec: specs.JwtSpec) -> credentials.Tokens:
        name = spec.issuer
        keys: Sensitive | credentials.RemoteUrl
        if spec.jwks_secret:
            keys = self._secret(("jwt", "jwksSecret"), spec.jwks_secret, _key_set)
        else:
            authority, url = self._authority("jwt", spec.ca_secret), spec.jwks_uri
            with self._blaming("jwt", "jwksUri" if url else "issuer"):
                if not url:
                    provider = discovered(WantedIssuer(self._ref, name, spec.ca_secret), self._lookup)
                    name, url = provider.issuer, provider.jwks_uri
                keys = remote_url(url, authority, self._lookup, self._ref)
        fields = _fields(spec) or (credentials.BEARER,)
        issuer = credentials.TokenIssuer(
            name, keys, spec.audiences, fields, _claims(spec), forwards_token=spec.forward
        )
        return credentials.Tokens((issuer,))

    def login(self, spec: specs.OidcSpec) -> credentials.Login:
        client = self._secret(
            ("oidc", "clientSecret"), spec.client_secret, lambda s: _client(s, spec.client_id)
        )
        authority = self._authority("oidc", spec.ca_secret)
        with self._blaming("oidc", "endpoints" if spec.endpoints else "issuer"):
            if given := spec.endpoints:
                provider = ProviderMetadata(
                    spec.issuer, given.jwks, given.authorization, given.token, given.end_session
                )
            else:
                provider = discovered(WantedIssuer(self._ref, spec.issuer, spec.ca_secret), self._lookup)
            login = login_at(provider, client, authority, self._lookup, self._ref)
        return structs.replace(
            login,
            scopes=tuple(dict.fromkeys(("openid", *spec.scopes))),
            claims=_claims(spec),
            callback_path=spec.callback_path,
            sign_out_path=spec.sign_out_path,
            id_token_header="authorization" if spec.forward == "idToken" else "",
            access_token_header="authorization" if spec.forward == "accessToken" else "",
        )

    def quota(self, spec: specs.RateLimitSpec) -> Quota:
        if spec.shared and not self._lookup.options.has_redis:
            at, problem = ("rateLimit", "shared"), "needs --redis, so each proxy counts alone"
            self.diagnostics.append(self._finding(Code.LIMIT_NOT_SHARED, at, problem, Effect.SERVED))
        kind, _, name = spec.by.partition(":")
        by = _field(kind, name) if name else Caller.ANYONE if kind == "all" else Caller(kind)
        allowance = Allowance(spec.requests, int(seconds(spec.per)))
        return Quota(str(self._ref), by, (allowance,), spec.shared, or_address=True)

    def _authority(self, section: str, name: str) -> Authority | None:
        return self._secret((section, "caSecret"), name, lambda s: read_authority(s, None)) if name else None

    def _secret(self, at: Field, name: str, read: Callable[[Secret], T]) -> T:
        ref = Ref("Secret", self._ref.namespace, name)
        if (secret := self._lookup.find(Secret, ref.namespace, name)) is None:
            missing = self._finding(Code.MISSING_SECRET, at, f"names {ref}, which does not exist")
            raise _Broken(structs.replace(missing, about=ref))
        try:
            return read(secret)
        except ValueError as error:
            raise _Broken(self._finding(Code.BAD_SECRET, at, f"names {ref}, which {error}")) from None

    @contextmanager
    def _blaming(self, *at: str) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            code = Code.ISSUER_DOWN if isinstance(error, Undiscovered) else Code.BAD_VALUE
            raise _Broken(self._finding(code, at, str(error))) from None

    def _finding(
        self, code: Code, at: Field, problem: str, effect: Effect = Effect.ROUTE_DENIED
    ) -> Diagnostic:
        return Diagnostic(code, self._ref, ("spec", *at), f"spec.{'.'.join(map(str, at))} {problem}", effect)


def _consumers(secret: Secret) -> tuple[credentials.Consumer, ...]:
    owners: dict[bytes, str] = {}
    consumers = []
    for name, text in sorted(secret.data.items()):
        if not _CONSUMER_NAME.fullmatch(name):
            raise ValueError(f"has the consumer {quoted(name)}, a name that Kubernetes would refuse")
        keys = [key for line in text.splitlines() if (key := line.strip())]
        for key in keys:
            if owners.setdefault(key, name) != name:
                raise ValueError(f"gives {owners[key]} and {name} the same key")
        consumers += [credentials.Consumer(name, tuple(map(Sensitive, keys)))] if keys else []
    if not 0 < len(owners) <= MOST_KEYS:
        raise ValueError(f"must have from 1 to {MOST_KEYS} keys")
    return tuple(consumers)


def _key_set(secret: Secret) -> Sensitive:
    if "jwks" not in secret.data:
        raise ValueError("has no key jwks")
    return key_set(secret.data["jwks"])


def _client(secret: Secret, own_id: str) -> tuple[str, Sensitive]:
    """Providers and operators write these two names with dashes, with underscores or in camel case."""
    data = {re.sub("[-_]", "", name).lower(): value.strip() for name, value in secret.data.items()}
    client_id = own_id or data.get("clientid", b"").decode(errors="replace")
    if not (client_id and client_id.isprintable() and data.get("clientsecret")):
        raise ValueError(f"has no {'client-secret' if data.get('clientid') or own_id else 'client-id'}")
    return client_id, Sensitive(data["clientsecret"])


def _field(kind: str, name: str, prefix: str = "") -> RequestField:
    if kind == "header":
        return RequestField(Carrier.HEADER, name.lower(), prefix)
    return RequestField(_CARRIERS[kind], name)


def _fields(spec: specs.ApiKeySpec | specs.JwtSpec) -> tuple[RequestField, ...]:
    return tuple(_field(kind, name, spec.prefix) for kind in _CARRIERS if (name := getattr(spec, kind)))


def _claims(spec: specs.JwtSpec | specs.OidcSpec) -> Claims:
    required = spec.require_claims.items()
    return Claims(
        tuple((claim, tuple(scalar_text(each) or "" for each in values)) for claim, values in required),
        tuple(ClaimHeader(claim, header.lower()) for claim, header in spec.claims_to_headers.items()),
    )


def _health_check(spec: specs.HealthCheckSpec) -> HealthCheck:
    return HealthCheck(
        CheckProtocol(spec.protocol),
        spec.service if spec.protocol == "grpc" else spec.path,
        spec.host,
        seconds(spec.interval),
        seconds(spec.timeout),
        spec.unhealthy_after,
        spec.healthy_after,
    )


def _ejection(spec: specs.EjectionSpec) -> Ejection:
    return Ejection(spec.failures, seconds(spec.duration), spec.max_percent)
