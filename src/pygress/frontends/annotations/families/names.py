from msgspec import Struct

from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.declaration import Option, reported_apart
from pygress.frontends.annotations.family import Family, Reach
from pygress.frontends.annotations.values import Values
from pygress.model.routes import Host

ALIASES = Option(
    "server-alias",
    kinds.lenient_list_of("host names", kinds.domain),
    "More names for the host, which may start with `*.`; a real host of that name wins.",
    note="the `~regex` and `name.*` forms are not supported",
    differs_if=reported_apart,
)
WWW = Option(
    "from-to-www-redirect", kinds.BOOLEAN, "Redirect the name with or without `www.` to this host, with 308."
)


class Names(Struct, frozen=True):
    aliases: tuple[str, ...]
    redirects_www: bool


def build(values: Values) -> Names:
    return Names(values.get(ALIASES, ()), values.get(WWW, False))


FAMILY = Family("Host names", (ALIASES, WWW), build, produces=(Host,), scope=Reach.HOST)
