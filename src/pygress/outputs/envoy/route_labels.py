"""What logs and metrics read from a route's metadata. A plain route of an Ingress needs none."""

from pygress.model.routes import Forward, Route, Shut
from pygress.model.rpc import DubboCall
from pygress.outputs.envoy.clusters import cluster_name
from pygress.proto.envoy import Fields, struct

NAMESPACE = "pygress.labels"
REFUSAL = "refusal"


def label_format(name: str) -> str:
    return f"%METADATA(ROUTE:{NAMESPACE}:{name})%"


def labelled(fields: Fields, route: Route) -> Fields:
    """`fields` are those of one of Envoy's routes. A guard's own reply names the guard under `REFUSAL`."""
    if not (labels := _labels(route) | ({REFUSAL: fields[REFUSAL]} if REFUSAL in fields else {})):
        return fields
    metadata = fields.get("metadata", {}).get("filter_metadata", {}) | {NAMESPACE: struct(labels)}
    return {name: fields[name] for name in fields.keys() - {REFUSAL}} | {
        "metadata": {"filter_metadata": metadata}
    }


def _labels(route: Route) -> Fields:
    origin, action = route.origin, route.action
    labels: Fields = {}
    kind = origin.ref.kind if origin.ref else ""
    if isinstance(action, Forward) and route.policy(DubboCall):  # its cluster is the companion's
        labels["source"] = f"{kind} {cluster_name(action.backends()[0])}"
    elif kind not in ("", "Ingress"):
        labels["source"] = kind
    if isinstance(action, Shut):
        labels[REFUSAL] = f"shut: {action.reason}"
    elif origin.guard:
        labels[REFUSAL] = origin.guard
    if facts := origin.facts:
        labels |= {"namespace": facts.namespace, "ingress": facts.ingress, "path": facts.path}
        labels |= {"service": facts.service, "port": facts.port} if facts.service else {}
        labels |= {"canaries": "true"} if facts.has_canaries else {}
    return labels
