"""What becomes of each part of the model under Istio."""

from enum import StrEnum
from typing import NamedTuple

from pygress.model import guards, policies, rpc, rule_filters
from pygress.model.backends import Backend, RegistryAddress
from pygress.model.headers import ForwardedChain, HeaderEdits
from pygress.model.matching import Condition
from pygress.model.policy import Policy
from pygress.model.quotas import Quotas
from pygress.model.routes import Forward, Host, Redirect, Respond, Route, Shut
from pygress.model.screening import Screening
from pygress.model.tls import ServerTls
from pygress.model.transforms import StatusPages, Transformation


class Support(StrEnum):
    NATIVE = "Istio's own fields"
    WRAPPED = "EnvoyFilter"
    UNSUPPORTED = "unsupported"


class Answer(NamedTuple):
    level: Support
    note: str = ""
    essential: bool = False  # though it is no guard, the route must never serve without it


_NATIVE, _WRAPPED = Answer(Support.NATIVE), Answer(Support.WRAPPED)
_UNKNOWN = Answer(Support.UNSUPPORTED, "Istio has no way to do it.", essential=True)

ANSWERS: dict[type, Answer] = {
    Host: Answer(Support.NATIVE, "TRACE is not refused."),
    Condition: Answer(Support.NATIVE, "An EnvoyFilter adds the conditions that Istio cannot spell."),
    Forward: _NATIVE,
    Respond: _NATIVE,
    Shut: _NATIVE,
    Redirect: _WRAPPED,
    Backend: Answer(Support.NATIVE, "Ciphers, TLS versions and chain depth are the mesh's."),
    RegistryAddress: Answer(Support.NATIVE, "Each service becomes a ServiceEntry."),
    ServerTls: Answer(
        Support.NATIVE, "The server always picks the cipher. Passthrough with an address list is off."
    ),
    guards.ClientCheck: Answer(
        Support.WRAPPED, "An invalid certificate fails the handshake, even with `optional_no_ca`."
    ),
    guards.IpAccess: _WRAPPED,
    guards.Authentication: Answer(
        Support.WRAPPED, "Passwords need `--istio-companion-socket`, or their routes are shut."
    ),
    guards.BodyLimit: Answer(
        Support.WRAPPED,
        "A body of undeclared length is buffered; gRPC's is not limited, nor one over a limit above 32 MiB.",
    ),
    guards.ClientRateLimit: Answer(Support.WRAPPED, "HTTP and HTTPS count separately."),
    guards.SharedRateLimit: Answer(Support.WRAPPED, "HTTP and HTTPS count separately."),
    Quotas: Answer(
        Support.UNSUPPORTED, "Use the annotation `limit-rps` or `route-limit-rps`.", essential=True
    ),
    HeaderEdits: Answer(Support.NATIVE, "Values with variables go by EnvoyFilter.", essential=True),
    ForwardedChain: _NATIVE,
    policies.Captures: _NATIVE,
    policies.PathRewrite: Answer(Support.NATIVE, "Values with variables go by EnvoyFilter.", essential=True),
    policies.HostRewrite: Answer(Support.NATIVE, "Values with variables go by EnvoyFilter.", essential=True),
    policies.Timeouts: Answer(Support.NATIVE, "The idle timeout goes by EnvoyFilter."),
    policies.Retry: _NATIVE,
    policies.Cors: _WRAPPED,
    policies.Hashing: _WRAPPED,
    policies.Affinity: _WRAPPED,
    policies.McpSession: _WRAPPED,
    policies.Mirror: _WRAPPED,
    policies.ErrorPages: _WRAPPED,
    policies.ResponseRewrites: _WRAPPED,
    policies.RequestBuffering: _WRAPPED,
    policies.SizedBody: Answer(Support.WRAPPED, "Only under a body limit of 32 MiB or less."),
    policies.Bandwidth: _WRAPPED,
    **dict.fromkeys(
        (
            rule_filters.ExternalAuthorization,
            rule_filters.HeaderAffinity,
            rule_filters.Mirrors,
        ),
        Answer(
            Support.UNSUPPORTED, "It comes from the Gateway API, which istiod serves itself.", essential=True
        ),
    ),
    rule_filters.CrossOrigin: Answer(Support.UNSUPPORTED, "Use the annotation `enable-cors`."),
    Screening: Answer(Support.UNSUPPORTED, "Use the annotations for address lists, or `auth-url`."),
    Transformation: Answer(Support.UNSUPPORTED, "Use the annotations for headers.", essential=True),
    StatusPages: Answer(Support.UNSUPPORTED, "Use the annotation `custom-http-errors`."),
    rpc.DubboCall: Answer(
        Support.WRAPPED, "Dubbo needs `--istio-companion-socket`, or its routes are shut.", essential=True
    ),
    rpc.GrpcTranscoding: Answer(Support.WRAPPED, essential=True),
    policies.Telemetry: Answer(
        Support.WRAPPED, "Switching logs or traces on or off is for Istio's Telemetry resource."
    ),
}


def answer_for(part: object) -> Answer:
    """What nobody has answered for is taken for a guard that Istio lacks."""
    return ANSWERS.get(type(part), _UNKNOWN)


def is_essential(part: object) -> bool:
    return (isinstance(part, Policy) and part.is_guard) or answer_for(part).essential


def may_serve_unpatched(route: Route) -> bool:
    """A route that reaches no backend has no use for its rewrites and request headers."""
    if not isinstance(route.action, Forward):
        return not any(is_essential(p) for p in route.policies if not isinstance(p, HeaderEdits))
    edited = any(destination.edits_messages for destination in route.action.destinations)
    return not (edited or any(is_essential(policy) for policy in route.policies))
