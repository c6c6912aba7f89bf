"""The Client Status Discovery Service: what each client has been sent, with secrets redacted."""

import asyncio
from collections.abc import Callable, Iterable
from typing import Any

import re2

from pygress.proto import discovery
from pygress.xds.dump import redacted_body
from pygress.xds.protocol.client import Client
from pygress.xds.protocol.status import ResourceStatus
from pygress.xds.protocol.values import Node, Refused

_ENTRIES_BETWEEN_PAUSES = 100


async def client_status(clients: Iterable[Client], request: Any) -> Any:
    response = discovery.client_status().ClientStatusResponse()
    for client in clients:
        if not request.node_matchers or any(_matches(m, client.node) for m in request.node_matchers):
            await _describe(response.config.add(), client, not request.exclude_resource_contents)
    return response


async def _describe(config: Any, client: Client, with_contents: bool) -> None:
    node = client.node
    config.node.id, config.node.cluster = node.id, node.cluster
    config.node.user_agent_name = node.user_agent_name
    config.node.user_agent_version = node.user_agent_version
    config.node.metadata.update(node.metadata)
    statuses = client.resource_statuses()
    for count, ((type_url, name), status) in enumerate(statuses.items()):
        entry = config.generic_xds_configs.add(type_url=type_url, name=name, config_status=status.state.value)
        _fill(entry, status, with_contents)
        if count % _ENTRIES_BETWEEN_PAUSES == 0:
            await asyncio.sleep(0)  # redacting is slow, and pushes must not wait for it


def _fill(entry: Any, status: ResourceStatus, with_contents: bool) -> None:
    if resource := status.resource:
        entry.version_info = resource.version
        if with_contents:
            entry.xds_config.type_url = resource.body_type_url or resource.type_url
            entry.xds_config.value = redacted_body(resource)
    if status.rejection:
        entry.error_state.details = status.rejection.message
        entry.error_state.version_info = entry.version_info


def _matches(matcher: Any, node: Node) -> bool:
    if matcher.HasField("node_id") and not _matches_text(matcher.node_id, node.id):
        return False
    return all(_matches_value(m.value, _look_up(node.metadata, m.path)) for m in matcher.node_metadatas)


_ABSENT = object()


def _look_up(value: Any, path: Iterable[Any]) -> Any:
    for segment in path:
        value = value.get(segment.key, _ABSENT) if isinstance(value, dict) else _ABSENT
    return value


def _matches_value(matcher: Any, value: Any) -> bool:
    match matcher.WhichOneof("match_pattern"):
        case "string_match":
            return isinstance(value, str) and _matches_text(matcher.string_match, value)
        case "bool_match":
            return value is matcher.bool_match
        case "null_match":
            return value is None
        case "present_match":
            return bool(matcher.present_match == (value is not _ABSENT))
        case "double_match":
            return type(value) in (int, float) and _matches_number(matcher.double_match, value)
        case "list_match":
            return isinstance(value, list) and any(
                _matches_value(matcher.list_match.one_of, v) for v in value
            )
        case "or_match":
            return any(_matches_value(option, value) for option in matcher.or_match.value_matchers)
    raise Refused("a metadata matcher has no pattern", "INVALID_ARGUMENT")


def _matches_number(matcher: Any, value: float) -> bool:
    if matcher.HasField("range"):
        return bool(matcher.range.start <= value < matcher.range.end)
    return bool(value == matcher.exact)


_TEXT_TESTS: dict[str, Callable[[str, str], bool]] = {
    "exact": str.__eq__,
    "prefix": str.startswith,
    "suffix": str.endswith,
    "contains": str.__contains__,
}


def _matches_text(matcher: Any, text: str) -> bool:
    kind = matcher.WhichOneof("match_pattern")
    if kind == "safe_regex":
        try:
            return re2.fullmatch(matcher.safe_regex.regex, text) is not None
        except re2.error as error:
            raise Refused(f"a node matcher's regex is invalid: {error}", "INVALID_ARGUMENT") from error
    if kind not in _TEXT_TESTS:
        raise Refused(f"a string matcher of kind {kind} is not supported", "INVALID_ARGUMENT")
    pattern = getattr(matcher, kind)
    if matcher.ignore_case:
        text, pattern = text.lower(), pattern.lower()
    return bool(_TEXT_TESTS[kind](text, pattern))
