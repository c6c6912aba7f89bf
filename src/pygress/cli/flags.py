"""The flags that commands share, and the settings that they add up to."""

import functools
import ipaddress
import re
import socket
from collections.abc import Callable
from typing import Any

import click

from pygress.app.cluster_settings import ClusterSettings
from pygress.app.settings import Settings, StartupError
from pygress.cli import acme_flags, cluster_flags, remote_flags
from pygress.cli.option import (
    FILE,
    IP_ADDRESS,
    PORT,
    Decorator,
    ParsedType,
    host_and_port,
    option,
    options,
    port_number,
)
from pygress.cli.redis_flag import REDIS
from pygress.diagnostics import Ref
from pygress.frontends.resolve.options import (
    CLUSTER_CLASSES,
    DIALECT_NAMES,
    FILE_CLASSES,
    NO_CLASS,
    LocalBackend,
    Options,
    OtherGateways,
)
from pygress.model.backends import Endpoint
from pygress.model.gateway import WebListeners
from pygress.objects.pem import PemFiles
from pygress.outputs.envoy.profile import RESUMABLE_CERTIFICATES

ENVOY_ADMIN_PORT = 15000
SECONDS = click.FloatRange(0, 86400)

_NAME = r"[A-Za-z0-9][A-Za-z0-9._-]*"
_QUALIFIED = re.compile(rf"({_NAME})/({_NAME})")
_SERVICE = re.compile(rf"(?:({_NAME})/)?({_NAME})(?::({_NAME}))?")
_PEM_FILES = re.compile(rf"(?:({_NAME})/)?({_NAME})=([^,]+)(?:,([^,]+))?")


def _match(pattern: re.Pattern[str], text: str) -> re.Match[str]:
    if match := pattern.fullmatch(text):
        return match
    raise ValueError(text)


def _reference(kind: str) -> ParsedType:
    return ParsedType("NAMESPACE/NAME", lambda text: Ref(kind, *_match(_QUALIFIED, text).groups()))


def _ingress_class(text: str) -> tuple[str, str | None]:
    name, separator, dialect = text.partition("=")
    if separator and dialect not in DIALECT_NAMES:
        raise ValueError(text)
    return name, dialect or None


def _local_backend(text: str) -> LocalBackend:
    service, _, target = text.partition("=")
    namespace, name, service_port = _match(_SERVICE, service).groups()
    host, port = host_and_port(target)
    chosen = port_number(service_port) if service_port and service_port.isdigit() else service_port
    return LocalBackend(namespace, name, chosen, Endpoint(_resolved(host), port))


def _pem_files(text: str) -> PemFiles:
    from pygress.frontends.resolve.certificates import read_certificate
    from pygress.sources.pem_files import read_secret

    namespace, name, certificate, key = _match(_PEM_FILES, text).groups()
    files = PemFiles(Ref("Secret", namespace or "default", name), certificate, key or certificate)
    try:
        read_secret(files, read_certificate)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None
    return files


def _resolved(host: str) -> str:
    """Endpoints are IP addresses, so a name is looked up once."""
    try:
        return str(ipaddress.ip_address(host))
    except ValueError:
        try:
            return socket.gethostbyname(host)
        except OSError as error:
            raise click.BadParameter(f"cannot resolve {host!r}: {error.strerror}") from None


SOURCES: list[Decorator] = [
    click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(exists=True, allow_dash=True)),
    option(
        "--kubernetes", is_flag=True, help="Read the cluster: from inside it, or by the usual kubeconfig."
    ),
    option("--kubeconfig", type=FILE, help="Read the cluster that this file names."),
    option(
        "--tls-secret",
        "tls_secrets",
        multiple=True,
        type=ParsedType("[NAMESPACE/]NAME=CERTIFICATE[,KEY]", _pem_files),
        metavar="NAME=CERTIFICATE[,KEY]",
        help="Take PEM files for the Secret NAME, or NAMESPACE/NAME, and follow their renewal; repeatable.",
    ),
    *cluster_flags.READING,
]

TRANSLATION: list[Decorator] = [
    option(
        "--ingress-class",
        multiple=True,
        type=ParsedType(f"NAME[={'|'.join(DIALECT_NAMES)}]", _ingress_class),
        metavar="NAME[=DIALECT]",
        help="A class to serve, as dialect nginx, standard or higress; repeatable. "
        "By default: from files pygress, "
        "higress, nginx and none; from a cluster pygress alone.",
    ),
    option("--watch-ingress-without-class", is_flag=True, help="Also serve Ingresses that have no class."),
    option(
        "--controller-class",
        default="",
        metavar="NAME",
        help="Also serve the classes whose IngressClass names this controller.",
    ),
    option(
        "--annotations-prefix",
        default="",
        metavar="PREFIX",
        help="Another prefix that stands for nginx.ingress.kubernetes.io.",
    ),
    option(
        "--backend",
        "local_backends",
        multiple=True,
        type=ParsedType("[NAMESPACE/]SERVICE[:PORT]=HOST:PORT", _local_backend),
        metavar="SERVICE[:PORT]=HOST:PORT",
        help="Point a Service, or NAMESPACE/SERVICE, at a local process; repeatable.",
    ),
    option(
        "--gateway",
        "gateways",
        multiple=True,
        type=_reference("Gateway"),
        help="Serve this Gateway beside the Ingresses; repeatable. From files, all of our class are.",
    ),
    option("--configmap", "config_map", type=_reference("ConfigMap"), help="The gateway's own settings."),
    option(
        "--default-ssl-certificate",
        "default_certificate",
        type=_reference("Secret"),
        help="The Secret to serve to unknown names, in place of a self-signed certificate.",
    ),
    option(
        "--default-backend-service",
        "default_backend",
        type=_reference("Service"),
        help="The Service for requests that no rule takes.",
    ),
    option(
        "--tcp-services-configmap", "tcp_services", type=_reference("ConfigMap"), help="TCP ports to relay."
    ),
    option(
        "--udp-services-configmap", "udp_services", type=_reference("ConfigMap"), help="UDP ports to relay."
    ),
    option("--enable-ssl-passthrough", "ssl_passthrough", is_flag=True, help="Honour ssl-passthrough."),
    option("--exclusive-hosts", is_flag=True, help="Keep each host to the namespace of its oldest Ingress."),
    option(
        "--shared-namespace",
        multiple=True,
        metavar="NAMESPACE",
        help="Let any Ingress use this namespace's Secrets and ConfigMaps; repeatable, * for all.",
    ),
    option(
        "--waive-snippet",
        multiple=True,
        type=_reference("Ingress"),
        help="Serve this Ingress without the snippets that cannot be translated; repeatable.",
    ),
    option(
        "--controller-namespace",
        metavar="NAMESPACE",
        help="Where Higress's resources and higress-config count. By default: from files anywhere; "
        "from a cluster the namespace of the pod or of the kubeconfig.",
    ),
    REDIS,
    *acme_flags.OPTING_IN,
    option("--http-port", type=PORT, default=8080, help="Envoy's port for HTTP."),
    option("--https-port", type=PORT, default=8443, help="Envoy's port for HTTPS."),
    option("--public-http-port", type=PORT, help="The port that clients use for HTTP, if it is another."),
    option("--public-https-port", type=PORT, help="The port that clients use for HTTPS, if it is another."),
]

BIND = option("--bind", type=IP_ADDRESS, default="127.0.0.1", metavar="ADDRESS", help="Where to listen.")

PROXY: list[Decorator] = [
    BIND,
    option("--access-log", default="/dev/stdout", metavar="PATH|off", help="Where Envoy logs requests."),
    option("--nginx-metrics", is_flag=True, help="Also give traffic metrics under ingress-nginx's names."),
    option(
        "--resumable-certificates",
        type=click.IntRange(0),
        default=RESUMABLE_CERTIFICATES,
        metavar="N",
        help="The N oldest certificates allow TLS session resumption. Each makes adding a TLS host slower.",
    ),
    option("--on-demand-certificates", is_flag=True, help="The same as --resumable-certificates 0."),
]

SERVER: list[Decorator] = [
    option("--admin-port", type=PORT, default=15014, help="For health, metrics, the API and the console."),
    option("--admin-bind", type=IP_ADDRESS, metavar="ADDRESS", help="For that port. By default: --bind."),
    option("--log-level", type=click.Choice(["debug", "info", "warning", "error"]), default="info"),
    *cluster_flags.SERVING,
    *acme_flags.ORDERING,
    *remote_flags.FLAGS,
]


def with_settings(*, proxy: bool = False, server: bool = False, required: bool = True) -> Decorator:
    """Adds PATH... and the shared flags to a command, whose function is given them as `settings`.

    `proxy` adds the flags that shape Envoy's configuration, and `server` those of a running server too.
    """
    declared = [*SOURCES, *TRANSLATION, *(PROXY if proxy or server else ()), *(SERVER if server else ())]

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def call(**values: Any) -> Any:
            settings = _take_settings(values)
            if required and not (settings.paths or settings.kubernetes):
                raise click.UsageError("name a file or folder of manifests, or pass --kubernetes")
            try:
                return function(settings=settings, **values)
            except StartupError as error:
                raise click.ClickException(str(error)) from None

        return options(declared)(call)

    return decorate


def _take_settings(values: dict[str, Any]) -> Settings:
    values["kubernetes"] = values["kubernetes"] or values["kubeconfig"] is not None
    if values.get("access_log") == "off":
        values["access_log"] = ""
    if values["http_port"] == values["https_port"]:
        raise click.UsageError("--http-port and --https-port must differ")
    ports = ("http_port", "https_port", "public_http_port", "public_https_port")
    values["listeners"] = WebListeners.on(*map(values.pop, ports))
    values["gateway_api"] = values["kubernetes"] and bool(values["gateway_api"] or values.get("gateways"))
    if values["gateway_api"]:
        values["other_gateways"] = OtherGateways.PROVISIONED
    values["has_redis"] = values["redis"] is not None
    values["acme"] = acme_flags.take_settings(values)
    translation = Options(
        classes=_take_classes(values),
        remote_clusters=remote_flags.take_clusters(values),
        gateways=frozenset(values.pop("gateways")),
        shared_namespaces=frozenset(values.pop("shared_namespace")),
        snippet_waivers=frozenset(ref.qualified_name for ref in values.pop("waive_snippet")),
        **take(values, Options.__struct_fields__),
    )
    cluster = ClusterSettings(**take(values, ClusterSettings.__struct_fields__))
    return Settings(options=translation, cluster=cluster, **take(values, Settings.__struct_fields__))


def _take_classes(values: dict[str, Any]) -> dict[str, str | None]:
    defaults = CLUSTER_CLASSES if values["kubernetes"] else FILE_CLASSES
    classes: dict[str, str | None] = dict(values.pop("ingress_class")) or dict.fromkeys(defaults)
    if values.pop("watch_ingress_without_class"):
        classes.setdefault(NO_CLASS, None)
    return classes


def all_or_none(values: dict[str, Any], *names: str) -> bool:
    """Whether these flags, which go together, were given."""
    given = [values[name] is not None for name in names]
    if any(given) and not all(given):
        raise click.UsageError(", ".join(f"--{name.replace('_', '-')}" for name in names) + " go together")
    return all(given)


def take(values: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    """Move the named flags out of `values`."""
    return {name: values.pop(name) for name in names if name in values}
