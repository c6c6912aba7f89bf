import pytest

from tests.support.manifests.builders import ingress, manifest, service
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import Gateway

FLAGS = {
    "--configmap": "settings",
    "--tcp-services-configmap": "tcp",
    "--udp-services-configmap": "udp",
    "--default-ssl-certificate": "fallback",
}


@pytest.fixture(scope="session")
def backend():
    with Echo("a") as echo:
        yield echo


@pytest.fixture(scope="session")
def gateway(tmp_path_factory):
    folder = tmp_path_factory.mktemp("configmap")
    flags = (word for flag, name in FLAGS.items() for word in (flag, f"default/{name}"))
    with Gateway(
        folder, "--access-log", folder / "access.log", "--enable-ssl-passthrough", *flags
    ) as running:
        yield running


@pytest.fixture
def configure(gateway, backend):
    """Serves app.test with these settings, ports and further objects, and no others."""

    def apply(settings, *objects, tcp=None, udp=None):
        maps = {"settings": settings, "tcp": tcp, "udp": udp}
        gateway.apply(
            *(manifest("ConfigMap", name, data=data) for name, data in maps.items()),
            ingress("web", "app.test", "a"),
            *service("a", backend.port),
            *objects,
        )

    return apply
