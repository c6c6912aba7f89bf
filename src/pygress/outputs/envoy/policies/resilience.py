from functools import lru_cache

from pygress.model.policies import NON_IDEMPOTENT_METHODS, Mirror, Retry, Timeouts
from pygress.model.routes import Forward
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
_CASES_HEADER = "x-envoy-retry-on"  # the router adds these to a route's own, and removes the header
_IS_UNSAFE = f"request.method.matches('^(?:{'|'.join(NON_IDEMPOTENT_METHODS)})$')"
MORE_CASES = header_value(_CASES_HEADER, f"%CEL({_IS_UNSAFE} ? '' : 'reset,retriable-status-codes')%")


def timeouts(limits: Timeouts, draft: Draft) -> None:
    draft.forwarding["timeout"] = duration(limits.total or 0)
    if limits.idle:
        draft.forwarding["idle_timeout"] = duration(limits.idle)


def retry(policy: Retry, draft: Draft) -> None:
    """Envoy's own test of the method would also stop the retry of a refused connection, hence two routes."""
    draft.forwarding["retry_policy"] = _retry_policy(policy, once_sent=policy.non_idempotent)
    if not policy.non_idempotent:
        draft.variants.append((_IDEMPOTENT, {"retry_policy": _retry_policy(policy, once_sent=True)}))


def asks_table(policy: Retry | None) -> bool:
    """Whether `for_all_methods` relies on the route table to add `MORE_CASES`."""
    return bool(policy and policy.on_failure and not policy.non_idempotent)


def shared_policy(policy: Retry) -> Fields:
    return _retry_policy(policy, once_sent=policy.non_idempotent)


def for_all_methods(draft: Draft, hosts_policy: Retry | None) -> Draft:
    """One route in place of two, which costs a request more and Envoy's memory less."""
    if not isinstance(draft.route.action, Forward):
        return draft
    policy, merged = draft.route.policy(Retry), draft.narrowed()
    if asks_table(policy):
        merged.variants = []
    else:
        removed = [*draft.fields.get("request_headers_to_remove", ()), _CASES_HEADER]
        merged.fields = draft.fields | {"request_headers_to_remove": removed}
    if hosts_policy and policy == hosts_policy:
        merged.forwarding = {key: value for key, value in draft.forwarding.items() if key != "retry_policy"}
    elif hosts_policy and not policy:
        merged.forwarding = draft.forwarding | {"retry_policy": {}}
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
