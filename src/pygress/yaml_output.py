"""YAML for people to read: keys in their order, no aliases, and text of several lines as a block."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import yaml


def dump_yaml(
    documents: Sequence[object],
    *,
    needs_quotes: Callable[[str], bool] = lambda _: False,
    explicit_start: bool = True,
    width: int | None = None,
) -> str:
    """`needs_quotes` picks texts that PyYAML would leave bare, and another reader take for something else."""
    dumper: Any = partial(_Dumper, needs_quotes)
    return yaml.dump_all(
        documents,
        Dumper=dumper,
        sort_keys=False,
        allow_unicode=True,
        explicit_start=explicit_start,
        width=width,
    )


class _Dumper(yaml.CSafeDumper):
    def __init__(self, needs_quotes: Callable[[str], bool], stream: Any, **options: Any) -> None:
        super().__init__(stream, **options)
        self._needs_quotes = needs_quotes

    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        style = "|" if "\n" in text else "'" if self._needs_quotes(text) else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(OrderedDict, _Dumper.represent_dict)
