"""File subscriptions."""

import shutil

import pytest

from pygress import xds
from pygress.proto import discovery
from pygress.xds import CLUSTER, ENDPOINTS, LISTENER, SECRET, subscription_file
from tests.support.waiting import await_until
from tests.support.xds.envoy import synchronously
from tests.support.xds.peers import backend, resource


def contents(directory):
    parse = discovery.messages().DiscoveryResponse.FromString
    files = (path for path in directory.rglob("*") if path.is_file())
    return {str(p.relative_to(directory)): [r.value for r in parse(p.read_bytes()).resources] for p in files}


@synchronously
async def test_files_appear_with_the_first_publication_and_are_replaced_by_rename(tmp_path):
    cache = xds.Cache()
    async with xds.FileSubscriptions(cache, tmp_path, pause=0) as files:
        assert contents(tmp_path) == {}
        cache.set_snapshot(
            [*backend("a"), resource(SECRET, "shop/tls"), resource(LISTENER, "api", by_name_only=True)]
        )
        await files.written()
        assert contents(tmp_path) == {
            "clusters.pb": [b"1"],
            "listeners.pb": [],
            "scoped-routes.pb": [],
            "endpoints/a.pb": [b"1"],
            "secrets/shop%2Ftls.pb": [b"1"],
        }
        key = tmp_path / "secrets/shop%2Ftls.pb"
        before, untouched = key.stat(), (tmp_path / "listeners.pb").stat()
        cache.update([resource(SECRET, "shop/tls", "2")], [(CLUSTER, "a"), (ENDPOINTS, "a")])
        await files.written()
        assert contents(tmp_path) == {
            "clusters.pb": [],
            "listeners.pb": [],
            "scoped-routes.pb": [],
            "secrets/shop%2Ftls.pb": [b"2"],
        }
        assert key.stat().st_ino != before.st_ino and key.stat().st_mode & 0o777 == 0o600
        assert (tmp_path / "listeners.pb").stat().st_mtime_ns == untouched.st_mtime_ns


@synchronously
async def test_what_an_earlier_process_or_a_dropped_group_left_is_deleted(tmp_path):
    for name in ("first", "second"):
        cache = xds.Cache()
        cache.set_snapshot([resource(SECRET, name)])
        async with xds.FileSubscriptions(cache, tmp_path, pause=0) as files:
            assert [path.stem for path in (tmp_path / "secrets").iterdir()] == [name]
            cache.drop(None)
            cache.set_snapshot([resource(SECRET, "after")])
            await files.written()
            assert [path.stem for path in (tmp_path / "secrets").iterdir()] == ["after"]


@synchronously
async def test_a_failed_write_is_tried_again(tmp_path, caplog):
    cache, directory = xds.Cache(), tmp_path / "xds"
    async with xds.FileSubscriptions(cache, directory) as files:
        shutil.rmtree(directory)
        directory.touch()
        cache.set_snapshot([resource(SECRET, "a")])
        await await_until(lambda: "cannot write" in caplog.text)
        directory.unlink()
        await files.written()
        assert contents(directory)["secrets/a.pb"] == [b"1"]


def test_any_name_gives_a_file_of_its_own_inside_the_directory():
    names = ["../../etc/passwd", "..", "a/b", "a%2Fb", "x" * 300, "x" * 301, "\0"]
    files = {subscription_file(SECRET, name).removeprefix("secrets/") for name in names}
    assert len(files) == len(names)
    assert all("/" not in file and len(file) < 255 for file in files)
    with pytest.raises(ValueError, match="VirtualHost cannot be served from a file"):
        subscription_file(xds.VIRTUAL_HOST, "a")
