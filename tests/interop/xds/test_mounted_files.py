"""File subscriptions that reach Envoy as a ConfigMap's volume does: behind a link that is swapped."""

import shutil

from pygress import xds
from tests.support.xds.envoy import Lab, synchronously
from tests.support.xds.resources import table


def project(source, mount, revision):
    shutil.copytree(source, mount / revision)
    (mount / "..data_tmp").symlink_to(revision)
    (mount / "..data_tmp").replace(mount / "..data")


@synchronously
async def test_envoy_follows_a_swapped_link_through_watched_directory(tmp_path):
    mount = tmp_path / "mount"
    path = mount / "..data" / xds.subscription_file(xds.ROUTE_CONFIGURATION, "main")
    source = {"path_config_source": {"path": str(path), "watched_directory": {"path": str(mount)}}}
    async with Lab("file", tmp_path) as lab:
        listener = lab.wiring.listener(lab.port, rds={"route_config_name": "main", "config_source": source})
        lab.cache.set_snapshot([listener, table(says="old")])
        await lab.start_server()
        project(lab.wiring.directory, mount, "..1")
        await lab.start_envoy()
        await lab.applied(lab.cache.update([table(says="new")]))
        assert await lab.get() == (200, "old")
        project(lab.wiring.directory, mount, "..2")
        await lab.serves("new")
