"""A place in the filter list where each route runs filters of its own, with all their settings.

A route's own matcher is read after the second match, as the cleaner needs.
"""

from pygress.outputs.envoy.wire import named
from pygress.proto.envoy import Fields, typed

_MATCHING = "envoy.extensions.common.matching.v3.extension_matcher."
_COMPOSITE = "envoy.extensions.filters.http.composite.v3.composite."


def listed_slot(matcher: Fields) -> Fields:
    fields = {"extension_config": named("composite", typed(_COMPOSITE + "Composite")), "xds_matcher": matcher}
    return typed(_MATCHING + "ExtensionWithMatcher", fields)


def filled_slot(matcher: Fields) -> Fields:
    return typed(_MATCHING + "ExtensionWithMatcherPerRoute", {"xds_matcher": matcher})


def running(*filters: Fields) -> Fields:
    """The action for a matcher. Only the last may pause a request, as Envoy then skips the rest of them."""
    if not filters:
        skip = typed("envoy.extensions.filters.common.matcher.action.v3.skip_action.SkipFilter")
        return {"action": named("skip", skip)}
    fields = {"filter_chain": {"typed_config": filters}} if filters[1:] else {"typed_config": filters[0]}
    return {"action": named("run", typed(_COMPOSITE + "ExecuteFilterAction", fields))}
