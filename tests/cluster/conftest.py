import pytest

from tests.support.kube.cluster import shared_cluster


@pytest.fixture(scope="session")
def cluster():
    return shared_cluster()


@pytest.fixture
def namespace(cluster):
    return cluster.new_namespace()
