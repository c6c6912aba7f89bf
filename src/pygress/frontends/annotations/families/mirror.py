from pygress.diagnostics import Code, Effect
from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.declaration import Kind, Option, Verdict, reported_apart
from pygress.frontends.annotations.family import Family
from pygress.frontends.annotations.values import Values
from pygress.frontends.resolve import services, urls, variables
from pygress.frontends.resolve.loopback import LoopbackRefused
from pygress.model.backends import Backend
from pygress.model.policies import Mirror
from pygress.model.text import describe

_PORT = kinds.integer(1, 65535)


def _url(text: str) -> urls.Url:
    url = urls.parse_url(kinds.template(text))
    url.host_and_port()
    return url


def _service(text: str) -> tuple[str | None, str, int | None]:
    name, colon, port = text.partition(":")
    return *kinds.OBJECT_NAME.parse(name), _PORT.parse(port) if colon else None


TARGET = Option(
    "mirror-target",
    Kind("URL", _url),
    "Send a copy of each request here, and drop the answer.",
    note="the copy has the path that the backend gets, whatever the URL's",
    differs_if=reported_apart,
    private=True,
)
HOST = Option(
    "mirror-host", kinds.matching("host", r"[\w.:\[\]-]+"), "The copy's Host; the URL's by default."
)
BODY = Option(
    "mirror-request-body",
    kinds.SWITCH,
    "",
    verdict=Verdict.UNSUPPORTED,
    note="Envoy always copies the body, so `off` stops the mirroring",
    differs_if=reported_apart,
)
SERVICE = Option(
    "mirror-target-service",
    Kind("[namespace/]name[:port]", _service),
    "Copy to a Service.",
    higress_only=True,
)
NAME = Option(
    "mirror-target-fqdn", kinds.DOMAIN, "Copy to a registry's service or a DNS name.", higress_only=True
)
PORT = Option("mirror-target-fqdn-port", _PORT, "Its port; 80 by default.", higress_only=True)
PERCENT = Option("mirror-percentage", kinds.COUNT, "The share of requests to copy.", higress_only=True)


def build(values: Values) -> Mirror | None:
    try:
        return _mirror(values)
    except LoopbackRefused as error:
        values.report(TARGET if values.get(TARGET) else NAME, Code.BAD_BACKEND, str(error))
        return None


def _mirror(values: Values) -> Mirror | None:
    percent = float(min(values.get(PERCENT, 100), 100))
    if values.get(BODY) is False:
        values.report(
            BODY, Code.UNSUPPORTED_ANNOTATION, "is off, which Envoy cannot do, so nothing is mirrored"
        )
    if not values.get(BODY, not values.has(BODY)) or not percent:
        return None
    if url := values.get(TARGET):
        if url.path not in ((variables.REQUEST_URI,), ("/", variables.REQUEST_URI)):
            values.report(
                TARGET, Code.DIFFERS, "has a path of its own, but copies keep the request's", Effect.DIFFERS
            )
        backend = urls.backend_at(url, values.lookup, values.where(TARGET).ref)
        return Mirror(backend, percent, values.get(HOST, describe(url.authority)))
    if (host := values.get(NAME)) and not host.startswith("*"):
        port = values.get(PORT, 80)
        known = services.registry_backend(host, port, values.lookup)
        named_by = values.where(NAME).ref
        return Mirror(known or Backend(urls.address_of(host, port, values.lookup, named_by)), percent)
    if service := values.get(SERVICE):
        at = values.where(SERVICE)
        name = services.ServiceName(service[0] or at.ref.namespace, *service[1:], at.ref, at.field)
        address = services.resolve(name, values.lookup, values.diagnostics, Effect.IGNORED)
        return Mirror(Backend(address), percent)
    values.report_inactive((HOST, PORT, PERCENT), "a mirror target")
    return None


FAMILY = Family("Mirroring", (TARGET, HOST, BODY, SERVICE, NAME, PORT, PERCENT), build, produces=(Mirror,))
