"""The YAML documents that Higress keeps inside its ConfigMaps."""

import yaml

from pygress.diagnostics import Code, Diagnostic, Effect, Ref
from pygress.frontends.resolve.lookup import Lookup
from pygress.objects.core import ConfigMap
from pygress.objects.fields import Fields, Malformed

MAX_CHARACTERS = 1 << 16
MAX_ALIASES = 10  # each can double what a merge key costs


def embedded_document(
    name: str, key: str, lookup: Lookup, diagnostics: list[Diagnostic]
) -> tuple[Ref, Fields] | None:
    home = lookup.options.controller_namespace
    maps = [
        item
        for item in lookup.all_of(ConfigMap)
        if home in (None, item.ref.namespace) and item.ref.name == name and key in item.data
    ]
    if not maps:
        return None
    ref, text = maps[0].ref, maps[0].data[key]
    diagnostics += (
        Diagnostic(
            Code.DUPLICATE_OBJECT, other.ref, (), f"{ref} has the gateway's settings", Effect.SUPERSEDED
        )
        for other in maps[1:]
    )
    try:
        if len(text) > MAX_CHARACTERS:
            raise Malformed((key,), f"is longer than {MAX_CHARACTERS} characters")
        if (
            sum(isinstance(token, yaml.AliasToken) for token in yaml.scan(text, yaml.CSafeLoader))
            > MAX_ALIASES
        ):
            raise Malformed((key,), f"has more than {MAX_ALIASES} aliases")
        return ref, Fields(yaml.safe_load(text), (key,))
    except Malformed as error:
        problem = str(error)
    except (yaml.YAMLError, ValueError, RecursionError) as error:  # its text may quote a token
        mark = getattr(error, "problem_mark", None)
        problem = f"{key} is not valid YAML{f' at its line {mark.line + 1}' if mark else ''}"
    diagnostics.append(Diagnostic(Code.BAD_VALUE, ref, ("data", key), problem, Effect.IGNORED))
    return None
