import pytest

from tests.support.manifests.builders import manifest
from tests.support.traffic.gateway import Gateway


@pytest.fixture(scope="session")
def flags():
    """Those that `check` needs too."""
    return "--configmap", "default/settings", "--enable-ssl-passthrough"


@pytest.fixture(scope="package")
def gateway(tmp_path_factory, flags):
    """A test replaces all its objects, among which must be the ConfigMap."""
    made = Gateway(tmp_path_factory.mktemp("generated"), "--access-log", "off", "--layout", "scoped", *flags)
    made.write(manifest("ConfigMap", "settings"))
    with made:
        yield made
