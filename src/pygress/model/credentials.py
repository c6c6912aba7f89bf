"""The checks of `Authentication` that find out who the caller is: API keys, tokens and a login."""

from enum import StrEnum

from msgspec import Struct

from pygress.model.backends import Backend
from pygress.model.text import Sensitive


class Carrier(StrEnum):
    HEADER = "header"
    PARAMETER = "parameter"
    COOKIE = "cookie"


class RequestField(Struct, frozen=True):
    """Where a client sends a value. A header's name is in lower case, and only a header has a prefix."""

    carrier: Carrier
    name: str
    prefix: str = ""

    def __str__(self) -> str:
        return f"the {self.carrier} {self.name}"


BEARER = RequestField(Carrier.HEADER, "authorization", "Bearer ")


class Rejection(Struct, frozen=True):
    status: int
    body: str = ""
    headers: tuple[tuple[str, str], ...] = ()


class Consumer(Struct, frozen=True):
    name: str
    keys: tuple[Sensitive, ...]
    fields: tuple[RequestField, ...] = ()  # in place of the check's


class ApiKeys(Struct, frozen=True):
    """The first field that holds a key of a consumer who may use that field names the caller."""

    consumers: tuple[Consumer, ...]
    fields: tuple[RequestField, ...]
    allowed: tuple[str, ...] | None = None  # the consumers that are admitted; None is all
    consumer_header: str = "x-consumer"
    forwards_key: bool = False  # otherwise its header or parameter is removed
    missing: Rejection = Rejection(401, "An API key is required.\n")
    invalid: Rejection = Rejection(401, "The API key is not known.\n")
    forbidden: Rejection = Rejection(403)
    ambiguous: Rejection | None = None  # for a request that fills several of the fields

    def all_fields(self) -> tuple[RequestField, ...]:
        own = (field for consumer in self.consumers for field in consumer.fields)
        return tuple(dict.fromkeys((*self.fields, *own)))

    def backends(self) -> tuple[Backend, ...]:
        return ()

    def describe(self) -> str:
        count = sum(self.allowed is None or each.name in self.allowed for each in self.consumers)
        return f"the API key of one of {count} consumers, in {' or '.join(map(str, self.all_fields()))}"


class ClaimHeader(Struct, frozen=True):
    """The client's own is removed. With `appends`, it joins what another claim has put there."""

    claim: str
    header: str
    appends: bool = False


class Claims(Struct, frozen=True):
    """A name that is no claim itself is a path with dots. A list is sent joined by commas."""

    required: tuple[tuple[str, tuple[str, ...]], ...] = ()  # each claim must have one of its values
    headers: tuple[ClaimHeader, ...] = ()

    def describe(self) -> str:
        return "".join(f", with {claim} {' or '.join(values)}" for claim, values in self.required)


class RemoteUrl(Struct, frozen=True):
    """An address that the proxy calls."""

    url: str
    backend: Backend
    timeout: float = 5.0


class TokenIssuer(Struct, frozen=True):
    issuer: str  # empty accepts any
    keys: Sensitive | RemoteUrl  # a JSON Web Key Set, or where it is
    audiences: tuple[str, ...] = ()  # none accepts any
    fields: tuple[RequestField, ...] = (BEARER,)
    claims: Claims = Claims()
    consumer: str = ""  # empty stands for each token's `sub`
    clock_skew: int = 60
    keys_lifetime: int = 300  # of remote keys
    forwards_token: bool = True  # otherwise its header or parameter is removed


_CHALLENGE = "www-authenticate"
_INVALID_TOKEN = ((_CHALLENGE, 'Bearer error="invalid_token"'),)


class Tokens(Struct, frozen=True):
    """A JSON Web Token. The first issuer that verifies and admits it names the caller."""

    issuers: tuple[TokenIssuer, ...]
    allowed: tuple[str, ...] | None = None  # the consumers that are admitted; None is all
    consumer_header: str = ""
    missing: Rejection = Rejection(401, "A token is required.\n", ((_CHALLENGE, "Bearer"),))
    expired: Rejection = Rejection(401, "The token has expired.\n", _INVALID_TOKEN)
    invalid: Rejection = Rejection(401, "The token is not valid.\n", _INVALID_TOKEN)
    forbidden: Rejection = Rejection(403, "The token does not allow this.\n")

    def all_fields(self) -> tuple[RequestField, ...]:
        return tuple(dict.fromkeys(field for issuer in self.issuers for field in issuer.fields))

    def backends(self) -> tuple[Backend, ...]:
        return tuple(each.keys.backend for each in self.issuers if isinstance(each.keys, RemoteUrl))

    def describe(self) -> str:
        named = (f"{each.issuer or 'any issuer'}{each.claims.describe()}" for each in self.issuers)
        return f"a token from {' or '.join(dict.fromkeys(named))}"


class Login(Struct, frozen=True):
    """OpenID Connect's code flow. The session is in cookies, which any proxy with `cookie_key` can read.

    The host serves `callback_path` and `sign_out_path` to the browsers that have those cookies.
    """

    name: str  # unique among logins, and stable: it names the cookies and the secrets
    issuer: str
    client_id: str
    client_secret: Sensitive
    cookie_key: Sensitive
    authorization_url: str
    token_endpoint: RemoteUrl
    keys: RemoteUrl
    end_session_url: str = ""
    scopes: tuple[str, ...] = ("openid",)
    claims: Claims = Claims()
    callback_path: str = "/oauth2/callback"
    sign_out_path: str = "/oauth2/sign_out"
    redirect_url: str = ""  # empty is `callback_path` on the request's own scheme and host
    cookie_domain: str = ""
    secret_in_body: bool = False  # in place of basic authentication at the token endpoint
    id_token_header: str = ""  # for the backend. `authorization` gets a bearer token
    access_token_header: str = ""

    def backends(self) -> tuple[Backend, ...]:
        return self.token_endpoint.backend, self.keys.backend

    def describe(self) -> str:
        return f"a login at {self.issuer}{self.claims.describe()}"


CallerCheck = ApiKeys | Tokens | Login
