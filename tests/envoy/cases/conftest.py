import pytest

from tests.support.cases.lab import Lab


@pytest.fixture(scope="session")
def whole_lab(tmp_path_factory):
    with Lab(tmp_path_factory.mktemp("lab")) as lab:
        yield lab


@pytest.fixture
def lab(whole_lab):
    """A test also fails if Envoy rejects its configuration, or a script raises."""
    known = len(whole_lab.trouble())
    yield whole_lab
    assert whole_lab.trouble()[known:] == []
