"""Configs for the filter that adds Strict-Transport-Security. Only TLS listeners have it."""

from pygress.outputs.envoy import filters
from pygress.outputs.envoy.draft import Draft
from pygress.outputs.envoy.wire import header_value, plain_format
from pygress.proto.envoy import Fields, typed

_HEADER = "strict-transport-security"


def host_config(value: str) -> Fields:
    return _response_mutations([{"append": header_value(_HEADER, plain_format(value))}])


def route_config(draft: Draft) -> Fields | None:
    """The host's value replaces the backend's, and with it the route's edits, so those are made again."""
    removals = [{"remove": _HEADER}] * (_HEADER in draft.fields.get("response_headers_to_remove", ()))
    added = draft.fields.get("response_headers_to_add", ())
    mutations = [*removals, *({"append": each} for each in added if each["header"]["key"] == _HEADER)]
    return _response_mutations(mutations) if mutations else None


def _response_mutations(mutations: list[Fields]) -> Fields:
    name = filters.HTTP + "header_mutation.v3.header_mutation.HeaderMutationPerRoute"
    return typed(name, {"mutations": {"response_mutations": mutations}})
