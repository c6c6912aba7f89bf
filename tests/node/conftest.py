import pytest

from tests.support.kube.gateway_api import definitions
from tests.support.node import images
from tests.support.node.machine import Node
from tests.support.node.workloads import RELEASED, application


@pytest.fixture(scope="session")
def node(tmp_path_factory):
    """It moves this process to the node's network, so run this folder by itself."""
    definitions()  # while there is a way out
    archives = dict.fromkeys([*images.of_chart(), *images.of_chart(images.checkout_of(RELEASED))])
    with Node(tmp_path_factory.mktemp("node"), archives) as running:
        running.apply(*application("shop"))
        yield running
