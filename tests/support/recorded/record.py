"""Rewrites the outputs in tests/recorded: `python -m tests.support.recorded.record`."""

import functools

import yaml

from tests.support.recorded.abridging import beside_base, without_bulk, without_repeats
from tests.support.recorded.rendering import EXAMPLES, FOLDER, TARGETS, lua_files, rendered

BASE = "base"


def path_of(example, target):
    return FOLDER / example / f"{target}.yaml"


def recording(example, target):
    documents, errors = _abridged(example, target)
    if example != BASE:
        documents = beside_base(documents, _abridged(BASE, target)[0])
    comments = ["Written by `make record`.", *errors.splitlines()]
    text = yaml.dump_all(documents, Dumper=yaml.CSafeDumper, sort_keys=False, explicit_start=True, width=110)
    return "".join(f"# {line}\n" for line in comments) + text


@functools.cache
def _abridged(example, target):
    documents, errors = rendered(example, target)
    return without_bulk(without_repeats(documents), lua_files()), errors


def main():
    for example in EXAMPLES:
        for target in TARGETS:
            path, text = path_of(example, target), recording(example, target)
            if not path.exists() or path.read_text() != text:
                path.write_text(text)
                print(f"wrote {example}/{path.name}")


if __name__ == "__main__":
    main()
