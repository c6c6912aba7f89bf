"""The flags that say which Istio gateway to configure."""

from typing import Any

import click

from pygress.app.settings import IstioSettings
from pygress.cli.option import PORT, Decorator, option, shaped
from pygress.model.gateway import WebListeners
from pygress.outputs.istio.target import ISTIO_LISTENERS, Target

_DNS_LABEL = r"[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?"
_DNS_NAME = rf"{_DNS_LABEL}(?:\.{_DNS_LABEL})*"
_LABEL_WORD = r"[A-Za-z0-9](?:[A-Za-z0-9._-]{0,61}[A-Za-z0-9])?"
_LABEL = rf"(?:{_DNS_NAME}/)?{_LABEL_WORD}={_LABEL_WORD}"
_DEFAULT = Target()


FLAGS: list[Decorator] = [
    option(
        "--istio-namespace",
        type=shaped("a namespace", _DNS_LABEL),
        default=_DEFAULT.namespace,
        metavar="NAMESPACE",
        help="Where the Istio gateway's pods run.",
    ),
    option(
        "--istio-selector",
        type=shaped("KEY=VALUE[,KEY=VALUE...]", rf"{_LABEL}(?:,{_LABEL})*"),
        default=",".join(map("=".join, _DEFAULT.selector)),
        metavar="KEY=VALUE,...",
        help="The labels of the Istio gateway's pods.",
    ),
    option(
        "--istio-http-port", type=PORT, default=ISTIO_LISTENERS.http.port, help="Its Service's HTTP port."
    ),
    option(
        "--istio-https-port", type=PORT, default=ISTIO_LISTENERS.https.port, help="Its Service's HTTPS port."
    ),
    option(
        "--istio-https-target-port",
        type=PORT,
        default=_DEFAULT.https_target_port,
        help="Its pods' HTTPS port, if that is not the Service's. A wrong one only costs memory.",
    ),
    option(
        "--istio-cluster-domain",
        type=shaped("a DNS name", _DNS_NAME),
        default=_DEFAULT.cluster_domain,
        metavar="DOMAIN",
        help="The suffix that istiod gives to Services.",
    ),
    option(
        "--istio-companion-socket",
        type=shaped("an absolute path of at most 107 characters", r"/[ -~]{1,106}"),
        metavar="PATH",
        help="Where `pygress companion` listens in the Istio gateway's pods. Passwords need it.",
    ),
    option(
        "--istio-copy-secrets",
        is_flag=True,
        help="Copy certificates into the Istio gateway's namespace, the only place where istiod looks.",
    ),
]


def settings(values: dict[str, Any]) -> IstioSettings:
    """Move these flags out of `values`."""
    labels = dict(label.split("=") for label in values.pop("istio_selector").split(","))
    target = Target(
        namespace=values.pop("istio_namespace"),
        selector=tuple(sorted(labels.items())),
        cluster_domain=values.pop("istio_cluster_domain"),
        companion_socket=values.pop("istio_companion_socket") or "",
        https_target_port=values.pop("istio_https_target_port"),
        copies_secrets=values.pop("istio_copy_secrets"),
    )
    listeners = WebListeners.on(values.pop("istio_http_port"), values.pop("istio_https_port"))
    if listeners.http.port == listeners.https.port:
        raise click.UsageError("--istio-http-port and --istio-https-port must differ")
    return IstioSettings(target, listeners)
