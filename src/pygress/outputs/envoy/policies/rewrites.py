from pygress.model import regex
from pygress.model.paths import PATH_PARTS
from pygress.model.policies import Captures, HostRewrite, PathRewrite
from pygress.model.text import Source, Text, Variable, constant
from pygress.model.transforms import Extraction, Transformation
from pygress.outputs.envoy import filters
from pygress.outputs.envoy.draft import METADATA, Draft
from pygress.outputs.envoy.wire import digest, safe_regex
from pygress.proto.envoy import Fields, typed


def path_rewrite(rewrite: PathRewrite, draft: Draft) -> None:
    captures = draft.route.policy(Captures)
    if not _is_native(rewrite):
        settings = {
            "path": draft.template(rewrite.path),
            "query": _arguments(rewrite.query, draft),
            "keep_query": rewrite.keep_query,
        }
        draft.script(filters.FINISH)["rewrite"] = settings
        return
    substitution = "".join(
        p.replace("\\", "\\\\") if isinstance(p, str) else f"\\{p.name}" for p in rewrite.path
    )
    draft.forwarding["regex_rewrite"] = _substitute(captures.pattern if captures else ".*", substitution)
    draft.keeps_clean_path = True


def host_rewrite(rewrite: HostRewrite, draft: Draft) -> None:
    if (host := constant(rewrite.host)) is not None:
        draft.forwarding["host_rewrite_literal"] = host
    else:
        draft.forwarding["host_rewrite"] = draft.format(rewrite.host)


def capture_variables(draft: Draft) -> None:
    """Call this last. Lua has no RE2, so another filter puts each group that is used in dynamic metadata."""
    captures = draft.route.policy(Captures)
    rules = [
        _noting(":path", key, _substitute(regex.with_query(captures.pattern), f"\\{variable.name}"))
        for key, variable in sorted(draft.variables.items())
        if captures
        and variable.source is Source.CAPTURE
        and int(variable.name) <= regex.group_count(captures.pattern)
    ]
    steps = (draft.route.policy(Transformation) or Transformation()).all_steps()
    rules += map(_noting_groups, dict.fromkeys(step.extraction for step in steps if step.extraction))
    if rules:
        config = typed(
            filters.HTTP + "header_to_metadata.v3.header_to_metadata.Config", {"request_rules": rules}
        )
        draft.filter_configs[filters.CAPTURES] = config
        draft.script(filters.PREPARE)["captures"] = True


def extraction_key(extraction: Extraction) -> str:
    return f"groups.{digest(extraction)}"


def _noting_groups(extraction: Extraction) -> Fields:
    """For transform.lua. The step's value stays out of these settings, which dumps show."""
    groups = "".join(f"\\{number}\2" for number in range(min(regex.group_count(extraction.pattern), 9) + 1))
    rewrite = {"pattern": safe_regex(extraction.pattern), "substitution": f"\1{groups}\3"}
    return _noting(extraction.header, extraction_key(extraction), rewrite)


def _noting(header: str, key: str, rewrite: Fields) -> Fields:
    note = {"metadata_namespace": METADATA, "key": key, "regex_value_rewrite": rewrite}
    return {"header": header, "on_header_present": note}


def _arguments(query: Text, draft: Draft) -> list[object]:
    """Parts of the path are escaped here, or a client could add arguments of its own."""
    return [
        [*part, "argument"] if isinstance(part, list) and written in PATH_PARTS else part
        for written, part in zip(query, draft.template(query), strict=True)
    ]


def _is_native(rewrite: PathRewrite) -> bool:
    first = rewrite.path[0]
    only_groups = all(
        not isinstance(part, Variable) or part.source is Source.CAPTURE for part in rewrite.path
    )
    return (
        only_groups
        and isinstance(first, str)
        and first.startswith("/")
        and rewrite.keep_query
        and not rewrite.query
    )


def _substitute(pattern: str, substitution: str) -> Fields:
    return {"pattern": safe_regex(f"^(?:{pattern})$"), "substitution": substitution}
