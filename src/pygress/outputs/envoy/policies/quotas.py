"""The settings of quotas.lua, which has the companion count."""

import json

from pygress.model.credentials import RequestField
from pygress.model.quotas import Allowance, Quota, Quotas
from pygress.outputs.envoy import filters
from pygress.outputs.envoy.draft import Draft
from pygress.outputs.envoy.policies.callers import field_settings, key_digest, rejection_settings
from pygress.outputs.envoy.profile import COMPANION_CLUSTER
from pygress.outputs.envoy.wire import digest
from pygress.proto.envoy import Fields


def quotas(policy: Quotas, draft: Draft) -> None:
    settings = {"cluster": COMPANION_CLUSTER, "quotas": list(map(_quota, policy.quotas))}
    draft.script(filters.AUTH)["limits"] = settings


def _quota(quota: Quota) -> Fields:
    by = quota.by
    return {
        **({"field": field_settings(by)} if isinstance(by, RequestField) else {"by": by.value}),
        "or_address": quota.or_address,
        "has_digests": any(each.equal_to for each in quota.allowances),
        "allowances": [_allowance(each, quota) for each in quota.allowances],
        "shows": quota.shows_remaining,
        "exceeded": rejection_settings(quota.exceeded),
    }


def _allowance(allowance: Allowance, quota: Quota) -> Fields:
    """A count outlives a change of the number of requests."""
    rate = {"requests": allowance.requests, "seconds": allowance.seconds}
    tests = {"pattern": allowance.pattern, "network": allowance.network}
    counter = digest((quota.name, str(quota.by), allowance.seconds))
    rule = {"counter": counter, "shared": quota.shared, **rate, **{k: v for k, v in tests.items() if v}}
    fields = {**rate, "rule": json.dumps(rule, separators=(",", ":")), "has_test": any(tests.values())}
    return fields | ({"secret": key_digest(allowance.equal_to)} if allowance.equal_to else {})
