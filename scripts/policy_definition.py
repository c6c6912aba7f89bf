"""Prints the definition of RoutePolicy that the chart installs."""

from typing import Any

import msgspec
import yaml

from pygress.objects.route_policy import GROUP, VERSION, PolicySpec

Json = dict[str, Any]

_HEADER = "# Generated: python -m scripts.policy_definition > charts/pygress/crds/routepolicies.yaml\n"
# The server would drop a misspelt field in silence, and with it a guard. Kept, it shuts the routes.
_KEEP_UNKNOWN = {"x-kubernetes-preserve-unknown-fields": True}
_CONDITION = {
    **dict.fromkeys(("type", "status", "reason", "message", "lastTransitionTime"), "string"),
    "observedGeneration": "integer",
}


def structural(schema: Json, definitions: Json) -> Json:
    """JSON Schema in the form that Kubernetes takes: without references or unions."""
    own = {key: value for key, value in schema.items() if key not in ("title", "propertyNames")}
    if reference := own.pop("$ref", None):
        return structural(definitions[reference.rpartition("/")[2]] | own, definitions)
    if members := [each for each in own.pop("anyOf", ()) if each != {"type": "null"}]:
        return _KEEP_UNKNOWN.copy() if members[1:] else structural(members[0] | own, definitions)
    if (default := own.pop("default", None)) not in (None, "", [], {}, ()):
        own["description"] += f" The default is {msgspec.json.encode(default).decode()}."
    if "enum" in own:
        own["type"] = "string"
    if "pattern" in own:
        own["pattern"] = own["pattern"].replace(r"\Z", "$")
    if "properties" in own:
        del own["additionalProperties"]
        members = own["properties"].items()
        own |= {
            "properties": {name: structural(each, definitions) for name, each in members},
            **_KEEP_UNKNOWN,
        }
    for key in own.keys() & {"items", "additionalProperties"}:
        own[key] = structural(own[key], definitions)
    return {key: value for key, value in own.items() if value != []}


def definition() -> str:
    schema = msgspec.json.schema(PolicySpec)
    spec = structural({"$ref": schema["$ref"]}, schema["$defs"])
    condition = {"type": "object", "properties": {name: {"type": kind} for name, kind in _CONDITION.items()}}
    status = {"type": "object", "properties": {"conditions": {"type": "array", "items": condition}}}
    in_force = '.status.conditions[?(@.type=="InForce")]'
    version = {
        "name": VERSION,
        "served": True,
        "storage": True,
        "subresources": {"status": {}},
        "additionalPrinterColumns": [
            {"name": "In force", "type": "string", "jsonPath": f"{in_force}.status"},
            {"name": "Reason", "type": "string", "jsonPath": f"{in_force}.reason"},
            {"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"},
        ],
        "schema": {
            "openAPIV3Schema": {
                "type": "object",
                "description": f"Guards and checks for the routes that name it with {GROUP}/policy.",
                "required": ["spec"],
                "properties": {"spec": spec, "status": status},
                **_KEEP_UNKNOWN,
            }
        },
    }
    document = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"routepolicies.{GROUP}"},
        "spec": {
            "group": GROUP,
            "scope": "Namespaced",
            "names": {"kind": "RoutePolicy", "plural": "routepolicies", "singular": "routepolicy"},
            "versions": [version],
        },
    }
    return _HEADER + yaml.safe_dump(document, sort_keys=False, default_flow_style=None, width=110)


if __name__ == "__main__":
    print(definition(), end="")
