"""The recipes of docs/policies.md, as objects."""

import re
from pathlib import Path

import yaml

from tests.support.manifests.builders import ingress, manifest

PAGE = Path(__file__).parents[3] / "docs" / "policies.md"


def recipe(heading, issuer=""):
    """`issuer` takes the place of the page's example."""
    text = re.search(rf"(?s)\n## {heading}\n\n```yaml\n(.*?)```", PAGE.read_text())[1]
    return list(yaml.safe_load_all(text.replace("https://login.example.com", issuer)))


def route_policy(name, namespace="default", **spec):
    return manifest("RoutePolicy", name, namespace, "pygress.io/v1alpha1", spec=spec)


def named_by(policies, host, backend="a", **details):
    annotations = {"pygress.io/policy": policies} | details.pop("annotations", {})
    return ingress(host.replace(".", "-"), host, backend, annotations=annotations, **details)
