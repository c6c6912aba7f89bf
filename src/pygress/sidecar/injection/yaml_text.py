"""YAML as Kubernetes tools read it, within limits, and written so that they read it back the same."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from pygress.charset import decode_text
from pygress.sidecar.conventions import SidecarError
from pygress.yaml_output import dump_yaml

MAX_DEPTH = 100
MAX_ALIASED_NODES = 100_000
LINE = re.compile(r".*?(?:\r\n|[\n\r\x85\u2028\u2029])|.+", re.DOTALL)
TAG = "tag:yaml.org,2002:"
# Go's reader has no base-60 numbers, and Kubernetes keeps dates as text.
SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"[yYnN]|yes|Yes|YES|no|No|NO|true|True|TRUE|false|False|FALSE|on|On|ON|off|Off|OFF",
    "int": r"[-+]?(0b[01][01_]*|0o?[0-7][0-7_]*|0x[0-9a-fA-F][0-9a-fA-F_]*|0|[1-9][0-9_]*)",
    "float": r"[-+]?((\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?|\.(inf|Inf|INF))|\.(nan|NaN|NAN)",
    "merge": r"<<",
}
NOT_TEXT = re.compile("|".join(SCALARS.values()))


class _Loader(yaml.CSafeLoader):
    pass


_Loader.yaml_implicit_resolvers = {}
_Loader.bool_values = {**yaml.CSafeLoader.bool_values, "y": True, "n": False}
for _tag, _pattern in SCALARS.items():
    _Loader.add_implicit_resolver(TAG + _tag, re.compile(rf"(?:{_pattern})\Z"), None)


@dataclass(frozen=True, slots=True)
class YamlDocument:
    line: int
    text: str
    """As written, with its `---` and its comments."""
    value: Any


def load_documents(text: str) -> list[YamlDocument]:
    """Their texts join up to the whole input, unless that has no document at all."""
    try:
        starts = list(_document_starts(text))
        values = [_unshared(value) for value in yaml.load_all(text, _Loader)]
    except yaml.MarkedYAMLError as error:
        place = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise SidecarError(f"{place}not valid YAML: {error.problem}") from error
    except (
        yaml.YAMLError,
        ValueError,
        LookupError,
        AttributeError,
    ) as error:  # the last three: a wrong !!tag
        raise SidecarError(f"not valid YAML: {error}") from error
    lines = LINE.findall(text)
    bounds = [0, *starts[1:], len(lines)]
    return [
        YamlDocument(starts[index] + 1, "".join(lines[bounds[index] : bounds[index + 1]]), value)
        for index, value in enumerate(values)
    ]


def load_one(text: str) -> Any:
    values = [document.value for document in load_documents(text) if document.value is not None]
    if len(values) > 1:
        raise SidecarError("expected one YAML document")
    return values[0] if values else None


def dump(value: object) -> str:
    return dump_yaml(
        [value], needs_quotes=lambda text: bool(NOT_TEXT.fullmatch(text)), explicit_start=False, width=2**20
    )


def decode(data: bytes) -> str:
    try:
        return decode_text(data)
    except UnicodeDecodeError as error:
        raise SidecarError(f"not {error.encoding.upper()} text at byte {error.start}") from error


def _document_starts(text: str) -> Iterator[int]:
    """Also checks the limits, before anything recursive or expanded is built."""
    sizes: dict[str | None, int] = {}
    open_nodes: list[tuple[str | None, int]] = []
    nodes = aliased = 0
    for event in yaml.parse(text, _Loader):
        line = event.start_mark.line if event.start_mark else 0
        if isinstance(event, yaml.DocumentStartEvent):
            aliased = 0
            yield line
        elif isinstance(event, yaml.AliasEvent):
            size = sizes.get(event.anchor, 1)
            nodes, aliased = nodes + size, aliased + size
        elif isinstance(event, yaml.NodeEvent):
            if isinstance(event, yaml.CollectionStartEvent):
                open_nodes.append((event.anchor, nodes))
            nodes += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = open_nodes.pop()
            sizes[anchor] = nodes - before
        if len(open_nodes) > MAX_DEPTH:
            raise SidecarError(f"line {line + 1}: nested more than {MAX_DEPTH} levels deep")
        if aliased > MAX_ALIASED_NODES:
            raise SidecarError(f"line {line + 1}: aliases expand to more than {MAX_ALIASED_NODES} values")


def _unshared(value: Any, depth: int = 0) -> Any:
    """Two probes that are aliases of one another must be rewritten separately."""
    if depth > MAX_DEPTH:
        raise SidecarError(f"aliases nest more than {MAX_DEPTH} levels deep")
    if isinstance(value, dict):
        return {key: _unshared(item, depth + 1) for key, item in value.items()}
    return [_unshared(item, depth + 1) for item in value] if isinstance(value, list) else value
