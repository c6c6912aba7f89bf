import pytest

from tests.support.traffic.echo import Echo


@pytest.fixture(scope="module")
def a():
    with Echo("a") as backend:
        yield backend


@pytest.fixture(scope="module")
def b():
    with Echo("b") as backend:
        yield backend
