"""ACME's challenges answer whatever else is shut, or a broken guard would also cost the certificate."""

from msgspec import structs

from pygress.frontends.annotations.behaviour import Behaviour
from pygress.frontends.annotations.configmap.defaults import ACME_PATH
from pygress.frontends.ingress.entries import Entry, new_entry
from pygress.objects.ingress import ServiceBackend

_SOLVER_SERVICE = "cm-acme-http-solver-"


def is_challenge(entry: Entry) -> bool:
    below = entry.path == ACME_PATH or entry.path.startswith(f"{ACME_PATH}/")
    return below and "|" not in entry.path  # in a regex, `|` adds other paths


def with_open_solver(entry: Entry, plain: Behaviour) -> Entry:
    """cert-manager may put its path in an Ingress that is shut. Its pod serves one token and nothing else."""
    if not (entry.ingress.shut and isinstance(backend := entry.backend, ServiceBackend)):
        return entry
    if not (backend.name.startswith(_SOLVER_SERVICE) and is_challenge(entry)):
        return entry
    opened = structs.replace(entry.ingress, behaviour=plain, shut="")
    return new_entry(opened, entry.field, entry.path, entry.exact, backend)
