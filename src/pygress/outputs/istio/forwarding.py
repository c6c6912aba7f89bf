"""The fields of a VirtualService's route that come straight from the model."""

from http import HTTPStatus

from pygress.model.headers import ForwardedChain, HeaderEdits
from pygress.model.policies import NON_IDEMPOTENT_METHODS, Retry
from pygress.model.routes import Forward, Route
from pygress.model.settings import Forwarding
from pygress.outputs.istio.filters import INTERNAL_HEADERS
from pygress.outputs.istio.objects import Json, duration, present

_NON_IDEMPOTENT: Json = {"method": {"regex": "|".join(NON_IDEMPOTENT_METHODS)}}
_NEVER_SENT = ("connect-failure", "refused-stream", "reset-before-request")
_NAMED_STATUSES = frozenset(HTTPStatus)  # istiod refuses a whole VirtualService over any other
_CLIENT = "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"
_SCHEME = "%REQ(x-forwarded-proto)%"


def retry_variants(route: Route, patch: Json) -> list[tuple[Json, Json]]:
    """Further conditions, and the fields of the route that takes them. It may add to `patch`."""
    if not isinstance(route.action, Forward):
        return [({}, {})]
    policy = route.policy(Retry) or Retry(0)
    repeatable, others = _retries(policy, once_sent=True), _retries(policy, policy.non_idempotent)
    if policy.per_try_timeout and not others["attempts"]:  # for which Istio takes no time limit
        patch.setdefault("route", {})["retry_policy"] = {"per_try_timeout": duration(policy.per_try_timeout)}
    first = [] if repeatable == others else [(_NON_IDEMPOTENT, {"retries": others})]
    return [*first, ({}, {"retries": repeatable})]


def _retries(policy: Retry, once_sent: bool) -> Json:
    cases = [*_NEVER_SENT, *["reset"] * once_sent] if policy.on_failure else []
    cases += [str(status) for status in policy.statuses if once_sent and status in _NAMED_STATUSES]
    if not (cases and policy.retries):
        return {"attempts": 0}  # without a word from us, Istio would retry twice
    return present(
        attempts=policy.retries, retryOn=",".join(cases), perTryTimeout=duration(policy.per_try_timeout)
    )


def with_client_details(headers: Json, route: Route, action: Forward, forwarding: Forwarding) -> Json:
    """Backends trust these headers, and Istio would pass on the client's own."""
    values = {"x-real-ip": _CLIENT, "x-forwarded-scheme": _SCHEME, "x-scheme": _SCHEME}
    removed = ["proxy"]
    if not forwarding.trusts_scheme_and_host:
        values["x-forwarded-host"] = "%REQ(:authority)%"
        removed.append("x-forwarded-port")  # the pod's port is not the one that the client used
    if not (route.policy(ForwardedChain) or (forwarding.trusts_scheme_and_host and forwarding.keeps_chain)):
        values["x-forwarded-for"] = _CLIENT
    edits = (route.policy(HeaderEdits) or HeaderEdits(), *(each.headers for each in action.destinations))
    edited = {edit.name for group in edits for edit in group.request}
    own = headers.get("request", {})
    request = own | {
        "set": {name: value for name, value in values.items() if name not in edited} | own.get("set", {}),
        "remove": [
            *(name for name in removed if name not in edited),
            *INTERNAL_HEADERS,
            *own.get("remove", ()),
        ],
    }
    return headers | {"request": present(**request)}
