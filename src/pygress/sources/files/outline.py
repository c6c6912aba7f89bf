"""The line of a field, found by parsing its document again: only a diagnostic that is shown needs one."""

import marshal
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import yaml
from yaml.cyaml import CParser  # type: ignore[attr-defined]

from pygress.diagnostics import Field
from pygress.sources.files.scalars import MAX_DEPTH

_Members = dict[str | int, tuple[int, "_Members | bytes"]]
_NO_MEMBERS: _Members = {}
_ENDS = (yaml.MappingEndEvent, yaml.SequenceEndEvent)


class Outline:
    def __init__(self, text: str) -> None:
        self._next: Callable[[], Any] = CParser(text).get_event
        self._anchors: dict[str, _Members] = {}
        self._first_line = 1
        self._members: _Members = {}
        with suppress(yaml.YAMLError):  # What was read before an error is still of use.
            self._next()
            if isinstance(self._next(), yaml.DocumentStartEvent):
                event: Any = self._next()
                self._first_line = event.start_mark.line + 1
                self._fill(self._members, event, 0)
        del self._next

    def line(self, field: Field) -> int:
        """The line of the field, or of its nearest parent that was written."""
        line, members = self._first_line, self._members
        for step in field:
            if step not in members:
                break
            line, inner = members[step]
            members = marshal.loads(inner) if isinstance(inner, bytes) else inner
        return line

    def _fill(self, members: _Members, start: Any, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise yaml.YAMLError
        if not isinstance(start, yaml.CollectionStartEvent):
            return
        is_mapping = type(start) is yaml.MappingStartEvent
        while type(event := self._next()) not in _ENDS:
            line = event.start_mark.line + 1
            key: str | int = len(members)
            if is_mapping:
                if isinstance(event, yaml.CollectionStartEvent):
                    raise yaml.YAMLError
                key, event = getattr(event, "value", ""), self._next()
            if type(event) is yaml.ScalarEvent:
                members[key] = line, _NO_MEMBERS
            elif type(event) is yaml.AliasEvent:
                members[key] = line, self._anchors.get(event.anchor or "", _NO_MEMBERS)
            else:
                inner: _Members = {}
                members[key] = line, inner
                self._fill(inner, event, depth + 1)
                # The objects of a List, in a tenth of the memory. Each would hold a copy of an alias.
                if depth == 1 and not is_mapping and not self._anchors:
                    members[key] = line, marshal.dumps(inner)
        if is_mapping and "<<" in members and isinstance(merged := members["<<"][1], dict):
            members.update(merged | members)
        if start.anchor:
            self._anchors[start.anchor] = members
