from contextlib import ExitStack

import pytest

from tests.support.manifests.builders import service
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import Gateway


@pytest.fixture(scope="package")
def backends():
    with ExitStack() as stack:
        yield {name: stack.enter_context(Echo(name)) for name in "abc"}


@pytest.fixture(scope="package")
def proxy(tmp_path_factory, backends):
    """One for all tests here. Each replaces the objects of the one before, and keeps the Services."""
    with Gateway(tmp_path_factory.mktemp("gateway-api"), "--access-log", "off") as running:
        services = (obj for name, echo in backends.items() for obj in service(name, echo.port))
        running.apply(*services, file="services.yaml")
        yield running
