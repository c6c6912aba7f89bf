"""The fields of a VirtualService's route that come straight from the model."""

from http import HTTPStatus

from pygress.model.headers import ForwardedChain, HeaderEdits
from pygress.model.policies import Retry
from pygress.model.routes import Forward, Route
from pygress.model.settings import Forwarding
from pygress.outputs.istio.envoy_json import CONFIGS, http_type
from pygress.outputs.istio.filters import INTERNAL_HEADERS, RETRIES, setting
from pygress.outputs.istio.objects import Json, duration, present

HSTS = "strict-transport-security"
_NEVER_SENT = ("connect-failure", "refused-stream", "reset-before-request")
_NAMED_STATUSES = frozenset(HTTPStatus)  # istiod refuses a whole VirtualService over any other
_CLIENT = "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"
_SCHEME = "%REQ(x-forwarded-proto)%"


def retries(route: Route, patch: Json) -> Json:
    """What may be retried whatever the method. It adds to `patch` what only an idempotent request may.

    A second route for those would cost istiod and Envoy almost as much again.
    """
    policy = route.policy(Retry) or Retry(0)
    once_sent = ["reset"] * policy.on_failure
    statuses = [str(status) for status in policy.statuses if status in _NAMED_STATUSES]
    if not (policy.retries and (once_sent or statuses)):
        if policy.per_try_timeout:  # which Istio takes only with a retry
            patch.setdefault("route", {})["retry_policy"] = {
                "per_try_timeout": duration(policy.per_try_timeout)
            }
        return {"attempts": 0}  # without a word from us, Istio would retry twice
    cases = list(_NEVER_SENT) if policy.on_failure else []
    if policy.non_idempotent:
        cases += [*once_sent, *statuses]
    else:
        cases += ["retriable-status-codes"] if statuses else []
        orders = {"x-envoy-retry-on": once_sent, "x-envoy-retriable-status-codes": statuses}
        headers = {name: ",".join(items) for name, items in orders.items() if items}
        config = {"@type": http_type("header_mutation.v3.HeaderMutationPerRoute"), **setting(headers)}
        patch.setdefault(CONFIGS, {})[RETRIES] = config
    return present(
        attempts=policy.retries, retryOn=",".join(cases), perTryTimeout=duration(policy.per_try_timeout)
    )


def with_hsts(headers: Json, value: str) -> Json:
    response = headers.get("response", {})
    return headers | {"response": response | {"set": response.get("set", {}) | {HSTS: value}}}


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
