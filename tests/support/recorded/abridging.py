"""Shortens rendered documents, so that a change shows once and where it was made."""

import base64
import itertools
import json
import re

_WORTH_NAMING = 160  # characters of JSON
_PEM_STARTS = ("-----BEGIN", base64.b64encode(b"-----BEGI").decode())


def without_bulk(value, lua_files):
    """Lua is reviewed in its own files, and the default certificate changes with the date."""
    if isinstance(value, dict):
        return {key: without_bulk(item, lua_files) for key, item in value.items()}
    if isinstance(value, list):
        return [without_bulk(item, lua_files) for item in value]
    if not isinstance(value, str):
        return value
    for path, source in lua_files.items():
        value = value.replace(source, f"<{path.name}>")
    return "<PEM>" if value.startswith(_PEM_STARTS) else value


def without_repeats(documents):
    """Of the many scopes, and of the route tables that hold the same hosts, the first stands for the rest."""
    groups = {}
    for document in documents:
        kind, text = document.get("@type", ""), json.dumps(document)
        if kind.endswith(".ScopedRouteConfiguration"):
            text = re.sub(r"\d+", "", text)
        elif kind.endswith(".RouteConfiguration"):
            if document["name"].rpartition("/")[2] == "small":  # which repeats every host
                document["virtual_hosts"] = document.get("virtual_hosts", [])[:1]
            text = json.dumps(document | {"name": ""})
        groups.setdefault(text, []).append(document)
    return [first | ({"<more like this>": len(rest)} if rest else {}) for first, *rest in groups.values()]


def beside_base(documents, base):
    """Leaves out the documents that `base` has too, and names the larger parts that it has too."""
    known = {json.dumps(part) for part in _parts(base)}
    return [_shortened(document, known) for document in documents if document not in base]


def _parts(value):
    yield value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _parts(item)


def _is_known(value, known):
    return json.dumps(value) in known


def _shortened(value, known):
    if _is_known(value, known) and len(json.dumps(value)) > _WORTH_NAMING:
        return "<as in base>"
    if isinstance(value, dict):
        return {key: _shortened(item, known) for key, item in value.items()}
    if not isinstance(value, list):
        return value
    items = []
    for is_shared, run in itertools.groupby(value, lambda item: _name(item) and _is_known(item, known)):
        first, *rest = run
        if is_shared:
            items.append(f"<as in base: {_name(first)}{f' to {_name(rest[-1])}' if rest else ''}>")
        else:
            items += [_shortened(item, known) for item in (first, *rest)]
    return items


def _name(item):
    return item.get("name") if isinstance(item, dict) else None
