"""The flags about a cluster. Their parameters are fields of `ClusterSettings` or of `Options`."""

import ipaddress
import re
from collections.abc import Callable

from pygress.cli.option import FILE, PORT, Decorator, ParsedType, option
from pygress.diagnostics import Ref
from pygress.objects.gateway_api import CONTROLLER_NAME

_LABEL = r"[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?"


def _matching(pattern: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(text)
        return text

    return parse


_dns_name = _matching(rf"{_LABEL}(?:\.{_LABEL})*")


def _service(text: str) -> Ref:
    return Ref("Service", *_matching(f"{_LABEL}/{_LABEL}")(text).split("/"))


def _address(text: str) -> str:
    if re.fullmatch(r"[0-9.]+|.*:.*", text):
        return str(ipaddress.ip_address(text))
    return _dns_name(text.lower().removesuffix("."))


READING: list[Decorator] = [
    option("--kube-context", default="", metavar="NAME", help="A kubeconfig context other than the current."),
    option(
        "--watch-namespace",
        "watch_namespaces",
        multiple=True,
        type=ParsedType("a namespace", _matching(_LABEL)),
        metavar="NAMESPACE",
        help="Read only this namespace of the cluster; repeatable.",
    ),
    option(
        "--watch-namespace-selector",
        default="",
        metavar="SELECTOR",
        help="Serve only the Ingresses of namespaces with these labels.",
    ),
    option(
        "--ingress-selector",
        default="",
        metavar="SELECTOR",
        help="Serve only the cluster's Ingresses that have these labels.",
    ),
    option(
        "--allow-loopback-backends",
        is_flag=True,
        help="Let the cluster's objects lead requests to the proxy's own loopback.",
    ),
    option(
        "--gateway-api", is_flag=True, help="Read the cluster's Gateway API objects. --gateway implies it."
    ),
    option(
        "--gateway-controller",
        type=ParsedType("DOMAIN/PATH", _matching(r"[a-z0-9.-]+/[A-Za-z0-9/._-]+")),
        default=CONTROLLER_NAME,
        metavar="NAME",
        help="Serve the GatewayClasses that name this controller.",
    ),
]

SERVING: list[Decorator] = [
    option(
        "--publish-service",
        type=ParsedType("NAMESPACE/NAME", _service),
        help="Write this Service's addresses to the status of each Ingress. That can move DNS.",
    ),
    option(
        "--publish-address",
        "--publish-status-address",
        "publish_addresses",
        multiple=True,
        type=ParsedType("an IP address or a DNS name", _address),
        metavar="ADDRESS",
        help="Write this address to the status of each Ingress; repeatable. That can move DNS.",
    ),
    option(
        "--gateway-service",
        type=ParsedType("NAMESPACE/NAME", _service),
        help="The proxies' Service. The status of attached Gateways follows its addresses and pods.",
    ),
    option(
        "--election-id",
        type=ParsedType("a name of lower-case letters, digits, dots and dashes", _dns_name),
        default="pygress-leader",
        metavar="NAME",
        help="The Lease, in the controller's namespace, whose holder writes status.",
    ),
    option("--events/--no-events", default=True, help="Report diagnostics to the cluster as Events."),
    option("--validating-webhook-port", type=PORT, help="Serve the webhook that refuses broken Ingresses."),
    option("--validating-webhook-certificate", type=FILE, help="The webhook's certificate, as PEM."),
    option("--validating-webhook-key", type=FILE, help="The webhook's key, as PEM."),
]
