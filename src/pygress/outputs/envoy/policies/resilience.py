from functools import lru_cache

from pygress.model.policies import NON_IDEMPOTENT_METHODS, Mirror, Retry, Timeouts
from pygress.outputs.envoy import filters
from pygress.outputs.envoy.clusters import cluster_name
from pygress.outputs.envoy.draft import Draft
from pygress.outputs.envoy.wire import duration, header_value, named, wrapped
from pygress.proto.envoy import Fields, typed

# An upload keeps arriving during the wait, and is not retried once it has outgrown the route's buffer.
_AT_ONCE = {"base_interval": duration(0.001)}
_NEVER_SENT = ("connect-failure", "refused-stream", "reset-before-request")
# Only POST, PATCH and LOCK are unsafe to repeat. Naming them takes a regex, and ten thousand of those
# slow every table down, so the route that may repeat a request is the one with the conditions.
_IDEMPOTENT = [
    {"name": ":method", "string_match": {"exact": method}, "invert_match": True}
    for method in NON_IDEMPOTENT_METHODS
]
_MORE_CASES = header_value("x-envoy-retry-on", f"%FILTER_STATE({filters.REPEATABLE}:PLAIN)%")


def timeouts(limits: Timeouts, draft: Draft) -> None:
    draft.forwarding["timeout"] = duration(limits.total or 0)
    if limits.idle:
        draft.forwarding["idle_timeout"] = duration(limits.idle)


def retry(policy: Retry, draft: Draft) -> None:
    """Envoy's own test of the method would also stop the retry of a refused connection, hence two routes."""
    draft.forwarding["retry_policy"] = _retry_policy(policy, once_sent=policy.non_idempotent)
    if not policy.non_idempotent:
        draft.variants.append((_IDEMPOTENT, {"retry_policy": _retry_policy(policy, once_sent=True)}))


def without_variant(draft: Draft) -> Draft:
    """One route for all methods, which costs a request more and Envoy's memory less.

    A filter tests the method, and the router reads the result from a header, which it then removes.
    """
    policy = draft.route.policy(Retry)
    if not (policy and draft.variants and policy.on_failure):
        return draft
    merged = draft.narrowed()
    merged.variants = []
    merged.filter_configs = draft.filter_configs | {filters.REPEATABLE: filters.switched_on()}
    added = [*draft.fields.get("request_headers_to_add", ()), _MORE_CASES]
    merged.fields = draft.fields | {"request_headers_to_add": added}
    return merged


def mirror(policy: Mirror, draft: Draft) -> None:
    share = {"numerator": round(policy.percent * 100), "denominator": "TEN_THOUSAND"}
    draft.forwarding["request_mirror_policies"] = [
        *draft.forwarding.get("request_mirror_policies", ()),
        {
            "cluster": cluster_name(policy.backend),
            "runtime_fraction": {"default_value": share},
            "disable_shadow_host_suffix_append": True,
            "host_rewrite_literal": policy.host,
        },
    ]


@lru_cache(maxsize=64)
def _retry_policy(policy: Retry, once_sent: bool) -> Fields:
    cases = [*_NEVER_SENT, *["reset"] * once_sent] if policy.on_failure else []
    statuses = policy.statuses if once_sent else ()
    elsewhere = typed("envoy.extensions.retry.host.previous_hosts.v3.previous_hosts.PreviousHostsPredicate")
    fields = {
        "retry_on": ",".join([*cases, *["retriable-status-codes"] * bool(statuses)]),
        "retriable_status_codes": policy.statuses,
        "num_retries": wrapped(policy.retries),
        "retry_host_predicate": [named("previous_hosts", elsewhere)],
        # On a hash ring, each attempt only steps to the next point, which may be the same endpoint's.
        "host_selection_retry_max_attempts": 40,
    }
    fields |= {} if policy.statuses else {"retry_back_off": _AT_ONCE}
    if policy.backoff:
        fields["retry_back_off"] = {"base_interval": duration(policy.backoff)}
    return fields | ({"per_try_timeout": duration(policy.per_try_timeout)} if policy.per_try_timeout else {})
