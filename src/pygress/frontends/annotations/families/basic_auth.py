import re
from collections.abc import Iterator

from pygress.diagnostics import Code, Effect
from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.declaration import Option, reported_apart
from pygress.frontends.annotations.family import Family
from pygress.frontends.annotations.values import Values
from pygress.model.guards import Authentication, Passwords
from pygress.model.text import Sensitive
from pygress.objects.core import Secret

TYPE = Option(
    "auth-type",
    kinds.one_of("basic", "digest"),
    "Ask for a password.",
    note="`digest` is not supported, and shuts the routes",
    differs_if=reported_apart,
)
SECRET = Option(
    "auth-secret",
    kinds.OBJECT_NAME,
    "The Secret with the users: apr1, bcrypt, SHA or crypt hashes.",
    note="a hash above bcrypt cost 14 or a million rounds admits nobody",
    differs_if=reported_apart,
)
SECRET_TYPE = Option(
    "auth-secret-type",
    kinds.one_of("auth-file", "auth-map"),
    "An htpasswd file under the key `auth` (the default), or one key for each user.",
)
REALM = Option("auth-realm", kinds.LINE, "The realm in the challenge.", on_error=Effect.IGNORED)

_HASH = re.compile(rb"(?:\$(?:apr1|1|2[aby]|5|6)\$[!-~]+|\{(?:SHA|SSHA|PLAIN)\}[!-~]+|[./0-9A-Za-z]{13})")
_MAX_COST, _MAX_ROUNDS = 14, 1_000_000  # the companion admits nobody above these
_USER = re.compile(r"[^\x00-\x1f\x7f:]{1,256}")


def build(values: Values) -> Passwords | None:
    if not values.has(TYPE):
        values.report_inactive((SECRET,), "auth-type", Effect.NOT_ENFORCED)
        return None
    if values.get(TYPE) == "digest":
        values.report(TYPE, Code.UNSUPPORTED_ANNOTATION, "digest is not supported; use basic over TLS")
    if not values.has(SECRET):
        values.report(TYPE, Code.BAD_VALUE, "needs auth-secret")
    entries = values.secret(SECRET, _from_map if values.get(SECRET_TYPE) == "auth-map" else _from_file)
    if entries is None:
        return None
    # The first line for a user counts.
    usable = {
        user: Sensitive(hashed)
        for user, hashed in dict(reversed(entries)).items()
        if _USER.fullmatch(user) and len(hashed) < 512 and _HASH.fullmatch(hashed) and _is_affordable(hashed)
    }
    if unusable := len(dict(entries)) - len(usable):
        problem = (
            f"names a Secret in which {unusable} of {len(dict(entries))} users cannot log in: each needs an "
            f"htpasswd hash, of bcrypt cost {_MAX_COST} or {_MAX_ROUNDS:,} rounds at most"
        )
        values.report(SECRET, Code.BAD_SECRET, problem, Effect.SERVED if usable else None)
    return Passwords(values.get(REALM, ""), tuple(sorted(usable.items())))


def _is_affordable(hashed: bytes) -> bool:
    cost = re.match(rb"\$2.\$([0-9]+)\$", hashed)
    rounds = re.match(rb"\$[56]\$rounds=([0-9]+)\$", hashed)
    return not (cost and int(cost[1]) > _MAX_COST) and not (rounds and int(rounds[1]) > _MAX_ROUNDS)


def _from_map(secret: Secret) -> list[tuple[str, bytes]]:
    return _some([(user, hashed.strip()) for user, hashed in secret.data.items()])


def _from_file(secret: Secret) -> list[tuple[str, bytes]]:
    if "auth" not in secret.data:
        raise ValueError("has no key 'auth'")
    return _some(list(_lines(secret.data["auth"])))


def _lines(htpasswd: bytes) -> Iterator[tuple[str, bytes]]:
    for line in map(bytes.strip, htpasswd.splitlines()):
        if line and not line.startswith(b"#"):
            user, hashed, *_comment = (*line.split(b":"), b"")
            yield user.decode(errors="replace"), hashed


def _some(entries: list[tuple[str, bytes]]) -> list[tuple[str, bytes]]:
    if not entries:
        raise ValueError("lists no user")
    return entries


FAMILY = Family(
    "Basic auth",
    (TYPE, SECRET, SECRET_TYPE, REALM),
    build,
    produces=(Authentication,),
    on_error=Effect.ROUTE_DENIED,
)
