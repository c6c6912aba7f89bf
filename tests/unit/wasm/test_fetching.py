import asyncio
import gzip
import os
import subprocess
import sys

import pytest
from aiohttp import web

from pygress.diagnostics import Effect, Ref
from pygress.sources.wasm import load_offline, loaders, module
from pygress.sources.wasm.logins import login_for
from pygress.sources.wasm.origin import Image, read_origin
from tests.support.authority import Authority
from tests.support.extensions.wasm import (
    ONE,
    TWO,
    Plugins,
    archive,
    following,
    pull_secret,
    server_tls,
    sha256,
)
from tests.support.traffic.echo import Echo
from tests.support.waiting import await_until


@pytest.fixture(autouse=True)
def hurried(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(loaders, "FIRST_RETRY_SECONDS", 0.01)
    monkeypatch.setattr(loaders, "FILE_POLL_SECONDS", 0.01)


class Site:
    """Each page is bytes, a status, an address to redirect to, or None for one that takes its time."""

    def __init__(self):
        self.pages, self.asked = {}, []

    async def answer(self, request):
        self.asked.append(request.path)
        while (page := self.pages.get(request.path, 404)) is None:
            await asyncio.sleep(0.01)
        if isinstance(page, str):
            return web.Response(status=302, headers={"location": page})
        return web.Response(status=page) if isinstance(page, int) else web.Response(body=page)


@pytest.fixture
def site(tmp_path, monkeypatch):
    authority, site = Authority(tmp_path), Site()
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.certificate))
    tls = server_tls(*authority.issue("site", "127.0.0.1"))
    with Echo(handler=site.answer) as plain, Echo(handler=site.answer, tls=tls) as secure:
        site.http, site.https = f"http://{plain.address}", f"https://{secure.address}"
        yield site
        site.pages.clear()


@pytest.mark.parametrize(
    "content",
    [ONE, gzip.compress(ONE), archive({"a.wasm": TWO, "./plugin.wasm": ONE}), archive({"a.wasm": ONE})],
    ids=range(4),
)
@following
async def test_a_download_is_unpacked_and_either_checksum_fits(plugins, site, content):
    site.pages["/m"] = content
    assert await plugins.load(url=f"{site.https}/m") == ONE
    assert plugins.module().sha256 == sha256(ONE)
    assert await plugins.load("inner", url=f"{site.http}/m", sha256=sha256(ONE).upper()) == ONE
    assert await plugins.load("outer", url=f"{site.http}/m", sha256=sha256(content)) == ONE
    assert "SHA-256 is" in await plugins.load("wrong", url=f"{site.http}/m", sha256=sha256(TWO))


@pytest.mark.parametrize(
    ("page", "problem"),
    [
        (404, "answered 404"),
        (b"<html>", "not a WebAssembly module"),
        (ONE + bytes(2 << 20), "larger than 1 MiB"),
        (gzip.compress(ONE + bytes(2 << 20)), "larger than 1 MiB"),
        (archive({"plugin.wasm": ONE})[:-20], "damaged"),
        (archive({"a.wasm": ONE, "b.wasm": TWO}), "only one"),
        ("/m", "redirects without end"),
        ("file:///m", "not HTTPS"),
    ],
    ids=range(8),
)
@following
async def test_a_bad_answer_is_named_and_retried(plugins, site, monkeypatch, page, problem):
    monkeypatch.setattr(module, "MAX_BYTES", 1 << 20)
    site.pages["/m"] = page
    outcome = await plugins.load(url=f"{site.https}/m?token=hush")
    assert problem in outcome
    assert "hush" not in outcome
    site.pages["/m"] = ONE
    await plugins.expect(ONE)


@following
async def test_only_a_pinned_module_may_be_redirected_to_plain_http(plugins, site):
    site.pages |= {"/m": f"{site.http}/real", "/real": ONE}
    assert "not HTTPS" in await plugins.load(url=f"{site.https}/m")
    assert await plugins.load("pinned", url=f"{site.https}/m", sha256=sha256(ONE)) == ONE


@following
async def test_an_unknown_authority_is_refused(plugins, site, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "is not trusted" in await plugins.load(url=f"{site.https}/m")
    assert site.asked == []


@following
async def test_plugins_share_a_download_and_an_edit_needs_none(plugins, site):
    site.pages["/m"] = ONE
    for name in "ab":
        plugins.put(name, url=f"{site.https}/m")
    await plugins.source.wait_synced(60)
    plugins.put("a", url=f"{site.https}/m", priority=1)
    assert await plugins.load("c", url=f"{site.https}/m") == plugins.module("b").code == ONE
    assert site.asked == ["/m"]


@following
async def test_the_last_good_module_stays_while_its_server_is_down(plugins, site):
    spec = {"url": f"{site.https}/m", "imagePullPolicy": "Always"}
    site.pages["/m"] = ONE
    await plugins.load(**spec)
    site.pages["/m"] = 503
    plugins.put(**spec, priority=1)
    (problem,) = await await_until(plugins.store.problems)
    assert (problem.effect, plugins.module().code) == (Effect.STALE, ONE)
    site.pages["/m"] = TWO
    await plugins.expect(TWO)
    assert plugins.store.problems() == []


@following
async def test_a_new_checksum_withdraws_the_old_module(plugins, site):
    site.pages["/m"] = ONE
    await plugins.load(url=f"{site.https}/m")
    site.pages["/m"] = None
    plugins.put(url=f"{site.https}/m", sha256=sha256(TWO))
    await await_until(lambda: plugins.module() is None)


@following
async def test_a_slow_server_holds_up_nothing_else(plugins, site):
    site.pages |= {"/slow": None, "/m": ONE}
    plugins.put("slow", url=f"{site.https}/slow")
    await plugins.source.wait_synced(0.01)
    assert await plugins.load(url=f"{site.https}/m") == ONE
    assert plugins.module("slow") is None


@following
async def test_a_file_is_followed_until_its_plugin_goes(plugins, tmp_path):
    path = tmp_path / "a b.wasm"
    assert "No such file" in await plugins.load(url=path.as_uri())
    for code in (ONE, TWO):
        path.write_bytes(code)
        await plugins.expect(code)
    path.unlink()
    await await_until(plugins.store.problems)
    assert plugins.module().code == TWO
    plugins.store.remove("test", Ref("WasmPlugin", "default", "plugin"))
    await await_until(lambda: plugins.module() is None)
    assert plugins.store.problems() == []


@pytest.mark.parametrize(
    ("spec", "problem"),
    [
        ({}, "spec.url"),
        ({"url": ["x"]}, "spec.url must be a string"),
        ({"url": "ftp://127.0.0.1/m"}, "must start with"),
        ({"url": "http://127.0.0.1/m"}, "needs spec.sha256"),
        ({"url": "https://127.0.0.1:99999/m"}, "valid host and port"),
        ({"url": "oci://127.0.0.1/../m"}, "not an image name"),
        ({"url": "file:///m%00"}, "valid path"),
        ({"url": "file:///m", "sha256": "abc"}, "64 hexadecimal"),
        ({"url": "file:///m", "imagePullPolicy": "Never"}, "IfNotPresent or Always"),
        ({"url": "file:///m", "verificationKey": "k"}, "unsupported"),
    ],
)
def test_a_bad_spec_is_named(spec, problem):
    plugins = Plugins()
    plugins.put(**spec)
    load_offline(plugins.store, None)
    assert problem in plugins.module().problem


def test_offline_only_regular_files_are_read(tmp_path, site):
    (tmp_path / "file").write_bytes(ONE)
    os.mkfifo(tmp_path / "pipe")
    plugins = Plugins()
    plugins.put("remote", url=f"{site.https}/m")
    for name in ("file", "pipe"):
        plugins.put(name, url=f"file://{tmp_path}/{name}")
    load_offline(plugins.store, "elsewhere")
    assert plugins.module("file") is None
    load_offline(plugins.store, "default")
    assert plugins.module("file").code == ONE
    assert "not a regular file" in plugins.module("pipe").problem
    assert (plugins.module("remote"), site.asked) == (None, [])


@pytest.mark.parametrize(
    ("spec", "image", "follows"),
    [
        ({"url": "r.test:5000/a/b"}, ("r.test:5000", "a/b", "latest"), True),
        ({"url": "r.test/a", "imagePullPolicy": "IfNotPresent"}, ("r.test", "a", "latest"), False),
        ({"url": "oci://r.test/a:1"}, ("r.test", "a", "1"), False),
        ({"url": "oci://localhost/a:1", "imagePullPolicy": "Always"}, ("localhost", "a", "1"), True),
        ({"url": f"r.test/a:latest@sha256:{'0' * 64}"}, ("r.test", "a", f"sha256:{'0' * 64}"), False),
    ],
)
def test_image_names_and_pull_policies(spec, image, follows):
    origin = read_origin(spec)
    assert (origin.place, origin.follows) == (Image(*image), follows)


@pytest.mark.parametrize(
    ("key", "covers"),
    [
        *((key, True) for key in ("eu.r.test", "https://eu.r.test/v1/", "*.r.test", "eu.r.test/team")),
        *((key, False) for key in ("r.test", "*.test", "eu.r.test:5000", "eu.r.test/tea")),
    ],
)
def test_a_login_goes_only_to_its_own_registry(key, covers):
    assert bool(login_for(Image("eu.r.test", "team/a", "1"), pull_secret(key, "u:p"))) == covers


def test_nothing_is_imported_without_plugins():
    script = """
import asyncio, sys
from pygress.sources.store import Store
from pygress.sources.wasm import WasmModules, load_offline
load_offline(Store(), None)
asyncio.run(WasmModules(Store(), None).wait_synced())
print([name for name in sys.modules if name.startswith(("pygress.sources.wasm.", "aiohttp"))])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
