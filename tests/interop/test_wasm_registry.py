"""Pulls from Docker's registry server, without a login, with a password and with tokens."""

import base64
import contextlib
import json
import ssl
import subprocess
import time

import bcrypt
import pytest
from aiohttp import web
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils

from tests.support.authority import Authority
from tests.support.extensions.wasm import ONE, TWO, archive, following, pull_secret, server_tls, sha256
from tests.support.ports import free_port
from tests.support.programs import require
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import send
from tests.support.waiting import await_until, wait_until

OCI, DOCKER = "application/vnd.oci.image.", "application/vnd.docker."
DOCKER_TYPES = (
    DOCKER + "distribution.manifest.v2+json",
    DOCKER + "container.image.v1+json",
    DOCKER + "image.rootfs.diff.tar.gzip",
)
OCI_TYPES = OCI + "manifest.v1+json", OCI + "config.v1+json", OCI + "layer.v1.tar+gzip"
ARTIFACT_TYPES = (
    OCI + "manifest.v1+json",
    "application/vnd.module.wasm.config.v1+json",
    "application/vnd.module.wasm.content.layer.v1+wasm",
)
LOGIN = "ann:word"


@contextlib.contextmanager
def serving(folder, tls=None, **settings):
    """Yields the address of a server for the images in `folder`."""
    port = free_port()
    http = {"addr": f"127.0.0.1:{port}"} | ({"tls": {"certificate": tls[0], "key": tls[1]}} if tls else {})
    storage = {"filesystem": {"rootdirectory": folder}}
    path = folder / f"{port}.yml"
    path.write_text(json.dumps({"version": 0.1, "http": http, "storage": storage, **settings}, default=str))
    with (folder / f"{port}.log").open("wb") as log:
        process = subprocess.Popen([require("docker-registry"), "serve", path], stdout=log, stderr=log)
    try:
        wait_until(lambda: send(port, "localhost", "/v2/", tls=bool(tls)), "the registry")
        yield http["addr"]
    finally:
        process.kill()
        process.wait()


class Registry:
    def __init__(self, folder, address):
        self.folder, self.address = folder, address

    def ask(self, method, path, body=None, kind="application/octet-stream"):
        port = int(self.address.partition(":")[2])
        reply = send(port, self.address, path, method=method, body=body, headers={"content-type": kind})
        assert reply.status < 300, reply
        return reply

    def blob(self, kind, data):
        upload = self.ask("POST", "/v2/team/plugin/blobs/uploads/").headers["location"]
        self.ask("PUT", f"{upload.partition(self.address)[2]}&digest=sha256:{sha256(data)}", data)
        return {"mediaType": kind, "size": len(data), "digest": f"sha256:{sha256(data)}"}

    def manifest(self, tag, kind, **members):
        data = json.dumps({"schemaVersion": 2, "mediaType": kind, **members}).encode()
        self.ask("PUT", f"/v2/team/plugin/manifests/{tag}", data, kind)
        return {"mediaType": kind, "size": len(data), "digest": f"sha256:{sha256(data)}"}

    def push(self, tag, types, *layers):
        blobs = [self.blob(types[2], layer) for layer in layers]
        return self.manifest(tag, types[0], config=self.blob(types[1], b"{}"), layers=blobs)

    def url(self, suffix):
        return f"oci://{self.address}/team/plugin{suffix}"


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    folder = tmp_path_factory.mktemp("registry")
    with serving(folder) as address:
        registry = Registry(folder, address)
        registry.push("1", ARTIFACT_TYPES, ONE)
        yield registry


@pytest.fixture(autouse=True)
def authority(tmp_path, monkeypatch):
    authority = Authority(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.certificate))
    monkeypatch.setenv("no_proxy", "*")
    return authority


@pytest.mark.parametrize("types", [DOCKER_TYPES, OCI_TYPES])
@following
async def test_an_ordinary_image_has_its_module_in_the_last_layer(plugins, registry, types):
    registry.push("image", types, archive({"README": b"text"}), archive({"plugin.wasm": TWO}))
    assert await plugins.load(url=registry.url(":image")) == TWO


@following
async def test_an_index_leads_past_attestations(plugins, registry):
    images = {
        "unknown": registry.push("notes", OCI_TYPES, b"{}"),
        "arm64": registry.push("arm", OCI_TYPES, archive({"plugin.wasm": TWO})),
    }
    listed = [image | {"platform": {"architecture": name, "os": "linux"}} for name, image in images.items()]
    registry.manifest("many", OCI + "index.v1+json", manifests=listed)
    assert await plugins.load(url=registry.url(":many")) == TWO


@following
async def test_digests_pin_an_image(plugins, registry):
    digest = registry.push("moving", ARTIFACT_TYPES, ONE)["digest"]
    assert await plugins.load("image", url=registry.url(":moving"), sha256=digest[7:]) == ONE
    registry.push("moving", ARTIFACT_TYPES, TWO)
    assert await plugins.load("digest", url=registry.url(f":moving@{digest}")) == ONE
    assert "SHA-256 is" in await plugins.load("module", url=registry.url(":moving"), sha256=sha256(ONE))
    assert "answered 404" in await plugins.load("absent", url=registry.url(":absent"))


@following
async def test_a_corrupt_layer_is_refused(plugins, registry):
    code = ONE + b"soon corrupt"
    registry.push("corrupt", ARTIFACT_TYPES, code)
    (stored,) = registry.folder.glob(f"**/blobs/sha256/*/{sha256(code)}/data")
    stored.write_bytes(TWO + b"soon corrupt")
    assert "does not have the digest" in await plugins.load(url=registry.url(":corrupt"))


@following
async def test_an_edit_pulls_latest_again_unless_the_policy_says_not_to(plugins, registry):
    registry.push("latest", ARTIFACT_TYPES, ONE)
    specs = {
        "kept": {"url": registry.url(""), "imagePullPolicy": "IfNotPresent"},
        "fresh": {"url": registry.url("")},
    }
    for name, spec in specs.items():
        assert await plugins.load(name, **spec) == ONE
    registry.push("latest", ARTIFACT_TYPES, TWO)
    for name, spec in specs.items():
        plugins.put(name, **spec, priority=1)
    await plugins.expect(TWO, "fresh")
    assert plugins.module("kept").code == ONE


async def check_logins(plugins, address):
    url = f"{address}/team/plugin:1"
    assert "does not exist" in await plugins.load(url=url, imagePullSecret="pull")
    plugins.store.put("test", pull_secret(address, "ann:wrong"))
    await await_until(lambda: "check imagePullSecret" in plugins.module().problem)
    plugins.store.put("test", pull_secret(address, LOGIN))
    await plugins.expect(ONE)
    assert "answered 401" in await plugins.load("stranger", url=url)


@following
async def test_a_password_from_the_pull_secret(plugins, registry, authority, tmp_path):
    (tmp_path / "users").write_bytes(b"ann:" + bcrypt.hashpw(b"word", bcrypt.gensalt(4)))
    auth = {"htpasswd": {"realm": "test", "path": tmp_path / "users"}}
    with serving(registry.folder, authority.issue("registry", "127.0.0.1"), auth=auth) as address:
        await check_logins(plugins, address)


def signed(claims, certificate, key):
    def encoded(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    chain = [base64.b64encode(ssl.PEM_cert_to_DER_cert(certificate.read_text())).decode()]
    text = b".".join(encoded(json.dumps(part).encode()) for part in ({"alg": "ES256", "x5c": chain}, claims))
    signature = serialization.load_pem_private_key(key.read_bytes(), None).sign(
        text, ec.ECDSA(hashes.SHA256())
    )
    halves = utils.decode_dss_signature(signature)
    return (text + b"." + encoded(b"".join(half.to_bytes(32) for half in halves))).decode()


@following
async def test_a_token_for_the_pull_secret_and_none_for_the_storage(plugins, registry, authority):
    files, downloads = authority.issue("registry", "127.0.0.1"), []

    async def answer(request):
        if request.path != "/token":
            downloads.append(request.headers.get("authorization"))
            return web.Response(body=(registry.folder / request.path[1:]).read_bytes())
        if request.headers.get("authorization") != f"Basic {base64.b64encode(LOGIN.encode()).decode()}":
            return web.Response(status=401)
        kind, name, actions = request.query["scope"].split(":")
        access = [{"type": kind, "name": name, "actions": [actions]}]
        claims = {
            "iss": "test",
            "aud": request.query["service"],
            "exp": int(time.time()) + 600,
            "access": access,
        }
        return web.json_response({"token": signed(claims, *files)})

    with Echo(handler=answer, tls=server_tls(*files)) as other:
        token = {"realm": f"https://{other.address}/token", "service": "a registry", "issuer": "test"}
        auth = {"token": token | {"rootcertbundle": authority.certificate}}
        storage = [{"name": "redirect", "options": {"baseurl": f"https://{other.address}"}}]
        with serving(registry.folder, files, auth=auth, middleware={"storage": storage}) as address:
            await check_logins(plugins, address)
    assert downloads == [None]
