"""The settings of transform.lua and replies.lua."""

from pygress.model.credentials import Carrier
from pygress.model.text import Source
from pygress.model.transforms import StatusPages, Step, Transformation
from pygress.outputs.envoy.draft import Draft
from pygress.outputs.envoy.policies.callers import field_settings
from pygress.outputs.envoy.policies.rewrites import capture_variables, extraction_key
from pygress.outputs.envoy.policies.steps import Place, add_step, noted
from pygress.proto.envoy import Fields


def transformation(policy: Transformation, draft: Draft) -> None:
    places: dict[Place, tuple[Step, ...]] = {
        "early": policy.early,
        "late": policy.late,
        "response": policy.response,
    }
    for place, steps in places.items():
        if steps:
            writes = any(step.field.carrier is Carrier.PARAMETER for step in steps)
            reads = writes or any(step.source and step.source.carrier is Carrier.PARAMETER for step in steps)
            settings = {"kind": "transform", "reads_query": reads, "writes_query": writes}
            add_step(place, settings | {"steps": list(map(_step, steps))}, draft)
    capture_variables(draft)


def status_pages(policy: StatusPages, draft: Draft) -> None:
    pages = [
        {
            "pattern": status.replace("x", "."),
            "status": str(page.status),
            "headers": list(map(list, page.headers)),
            "body": page.body,
        }
        for status, page in policy.pages
    ]
    add_step("pages", {"kind": "pages", "pages": pages, "method": noted(draft, Source.METHOD)}, draft)


def _step(step: Step) -> Fields:
    return {
        "change": step.change.value,
        "field": field_settings(step.field),
        **({"source": field_settings(step.source)} if step.source else {}),
        **({"secret": step.value.reveal().decode()} if step.value else {}),
        **({"extracted": extraction_key(step.extraction)} if step.extraction else {}),
    }
