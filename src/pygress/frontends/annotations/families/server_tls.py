from msgspec import Struct

from pygress.diagnostics import Code, Effect
from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.declaration import Option, reported_apart
from pygress.frontends.annotations.family import Family, Reach
from pygress.frontends.annotations.values import Values, Written
from pygress.model.tls import ServerTls, TlsParameters

CIPHERS = Option(
    "ssl-ciphers",
    kinds.CIPHERS,
    "The cipher suites for TLS 1.2 and below, separated by colons.",
    aliases=("ssl-cipher",),
    note="only suites named in full count, and Envoy has no DHE suites",
    differs_if=kinds.has_unknown_cipher,
)
SERVER_ORDER = Option("ssl-prefer-server-ciphers", kinds.BOOLEAN, "`false` lets the client's order win.")
MINIMUM = Option("tls-min-protocol-version", kinds.TLS_VERSION, "The oldest TLS version.", higress_only=True)
MAXIMUM = Option("tls-max-protocol-version", kinds.TLS_VERSION, "The newest TLS version.", higress_only=True)
PASSTHROUGH = Option(
    "ssl-passthrough",
    kinds.BOOLEAN,
    "Relay the host's TLS connections to the backend of `/`. The nginx dialect needs "
    "`--enable-ssl-passthrough`.",
    note="address lists apply to the connections, and any other guard on the host shuts it",
    differs_if=reported_apart,
)


class HostTls(Struct, frozen=True):
    parameters: TlsParameters | None
    passthrough: Written | None


def build(values: Values) -> HostTls:
    minimum, maximum = values.get(MINIMUM), values.get(MAXIMUM)
    if minimum and maximum and minimum > maximum:
        values.report(MAXIMUM, Code.BAD_VALUE, "is below tls-min-protocol-version")
        maximum = None
    parameters = TlsParameters(minimum, maximum, values.get(CIPHERS, ()), not values.get(SERVER_ORDER, True))
    passthrough = values.get(PASSTHROUGH, False)
    if passthrough and values.dialect.nginx_semantics and not values.lookup.options.ssl_passthrough:
        values.report_inactive((PASSTHROUGH,), "the flag --enable-ssl-passthrough", Effect.NOT_ENFORCED)
        passthrough = False
    return HostTls(
        None if parameters == TlsParameters() else parameters,
        values.where(PASSTHROUGH) if passthrough else None,
    )


FAMILY = Family(
    "TLS to clients",
    (CIPHERS, SERVER_ORDER, MINIMUM, MAXIMUM, PASSTHROUGH),
    build,
    produces=(ServerTls,),
    scope=Reach.HOST,
    on_error=Effect.NOT_ENFORCED,
)
