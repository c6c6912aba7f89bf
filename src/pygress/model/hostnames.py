"""How a proxy finds the host or server for a name: itself, then ever wider wildcards, then `*`."""

from collections.abc import Iterator

from pygress.model.routes import ANY_HOST


def names_covering(name: str) -> Iterator[str]:
    """The most specific first. The name may itself be a wildcard."""
    yield name
    labels = name.removeprefix("*.").split(".")
    yield from (".".join(["*", *labels[depth:]]) for depth in range(1, len(labels)))
    if name != ANY_HOST:
        yield ANY_HOST


def includes(wider: str, name: str) -> bool:
    return wider == name or (wider.startswith("*") and name.endswith(wider[1:]))


def intersection(one: str, other: str) -> str:
    """Empty if no name fits both."""
    if includes(one, other):
        return other
    return one if includes(other, one) else ""
