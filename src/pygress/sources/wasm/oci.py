"""Pulls a module from an OCI registry."""

import asyncio
import base64
import ipaddress
import re
from typing import Annotated, TypeVar

import aiohttp
import msgspec
from msgspec import Meta, Struct
from yarl import URL

from pygress.model.backends import is_ip
from pygress.model.text import Sensitive
from pygress.sources.wasm import module, web
from pygress.sources.wasm.module import FetchedModule, Unavailable, sha256_of
from pygress.sources.wasm.origin import DOCKER_HUB, Image

_MAX_DOCUMENT_BYTES = 4 << 20
_MAX_INDEX_DEPTH = 3
_MANIFEST_TYPES = (
    "application/vnd.oci.image.manifest.v1+json, application/vnd.oci.image.index.v1+json, "
    "application/vnd.docker.distribution.manifest.v2+json, "
    "application/vnd.docker.distribution.manifest.list.v2+json"
)
_MODULE_TYPES = ("application/vnd.module.wasm.content.layer.v1+wasm", "application/wasm")
_CHALLENGE_PARAMETER = re.compile(r'(\w+)=(?:"([^"]*)"|([^\s,]+))')

T = TypeVar("T")


class _Platform(Struct):
    architecture: str = ""


class _Descriptor(Struct, rename="camel"):
    digest: Annotated[str, Meta(pattern=r"^sha256:[0-9a-f]{64}\Z")]
    media_type: str = ""
    platform: _Platform | None = None


class _Manifest(Struct):
    """Of an image, or of an index of images."""

    layers: list[_Descriptor] | None = None
    manifests: list[_Descriptor] | None = None


class _TokenReply(Struct):
    token: str = ""
    access_token: str = ""


class Pull:
    def __init__(self, session: aiohttp.ClientSession, image: Image, login: Sensitive | None) -> None:
        self._session = session
        self._image = image
        self._basic = f"Basic {base64.b64encode(login.reveal()).decode()}" if login else ""
        self._authorization = ""
        host = f"registry-1.{DOCKER_HUB}" if image.registry == DOCKER_HUB else image.registry
        self._base = URL(f"https://{host}/v2/{image.repository}")

    async def module(self, held: FetchedModule | None) -> FetchedModule:
        """The layer is not downloaded if `held` came from it."""
        layer, digests = await self._layer()
        digest = layer.digest.removeprefix("sha256:")
        if held is None or digest not in {held.sha256, *held.aliases}:
            blob = await self._get("blobs", layer.digest, module.MAX_BYTES)
            held = await asyncio.to_thread(module.unpacked, blob)
        return held._replace(aliases=frozenset({digest, *digests}))

    async def _layer(self) -> tuple[_Descriptor, set[str]]:
        reference, digests = self._image.reference, set()
        for _ in range(_MAX_INDEX_DEPTH):
            document = await self._get("manifests", reference, _MAX_DOCUMENT_BYTES)
            digests.add(sha256_of(document))
            manifest = _decoded(document, _Manifest, "the image's manifest")
            if manifest.layers:
                # An artifact marks its module. In an ordinary image it is a file of the last layer.
                marked = (layer for layer in manifest.layers if layer.media_type in _MODULE_TYPES)
                return next(marked, manifest.layers[-1]), digests
            if not manifest.manifests:
                break
            reference = min(manifest.manifests, key=_unsuitability).digest
        raise Unavailable("the image has no layers")

    async def _get(self, kind: str, reference: str, limit: int) -> bytes:
        answer = await self._ask(kind, reference, limit)
        if answer.status == 401 and answer.url.origin() == self._base.origin():
            self._authorization = await self._authorized(answer.headers.get("www-authenticate", ""))
            answer = await self._ask(kind, reference, limit)
        hint = " (check imagePullSecret)" if answer.status in (401, 403) else ""
        body = answer.content(f"{self._image.repository}/{kind}/{reference}{hint}")
        if reference.startswith("sha256:") and reference[7:] != await asyncio.to_thread(sha256_of, body):
            raise Unavailable(f"the registry's content does not have the digest {reference}")
        return body

    async def _ask(self, kind: str, reference: str, limit: int) -> web.WebResponse:
        headers = {"accept": _MANIFEST_TYPES if kind == "manifests" else "*/*"}
        if self._authorization:
            headers["authorization"] = self._authorization
        url, is_pinned = self._base / kind / reference, reference.startswith("sha256:")
        try:
            return await web.get(self._session, url, limit, headers, is_pinned=is_pinned)
        except web.NoTls:
            if self._base.scheme == "http" or not _is_loopback(self._base):
                raise
        self._base = self._base.with_scheme("http")  # as Docker does for a registry on this machine
        return await self._ask(kind, reference, limit)

    async def _authorized(self, challenge: str) -> str:
        if not challenge.lower().startswith("bearer"):
            return self._basic
        given = {key.lower(): text or bare for key, text, bare in _CHALLENGE_PARAMETER.findall(challenge)}
        query = {"scope": f"repository:{self._image.repository}:pull"}
        query |= {"service": given["service"]} if "service" in given else {}
        url = self._token_service(given.get("realm", "")).update_query(query)
        headers = {"authorization": self._basic} if self._basic else {}
        answer = await web.get(self._session, url, _MAX_DOCUMENT_BYTES, headers)
        granted = _decoded(answer.content("a token (check imagePullSecret)"), _TokenReply, "the token")
        if not re.fullmatch(r"[!-~]+", token := granted.token or granted.access_token):
            raise Unavailable("the registry's token is not valid")
        return f"Bearer {token}"

    def _token_service(self, realm: str) -> URL:
        try:
            url = URL(realm)
        except ValueError:
            url = URL()
        is_local = url.scheme == "http" and _is_loopback(url) and _is_loopback(self._base)
        if not (url.host and (url.scheme == "https" or is_local)):
            raise Unavailable("the registry names a token service that is not HTTPS")
        return url.with_user(None)


def _unsuitability(image: _Descriptor) -> int:
    """Every replica takes the same one, whatever it runs on. `unknown` marks an attestation."""
    architecture = image.platform.architecture if image.platform else ""
    return {"wasm": 0, "amd64": 1, "unknown": 3}.get(architecture, 2)


def _is_loopback(url: URL) -> bool:
    host = url.host or ""
    return host == "localhost" or (is_ip(host) and ipaddress.ip_address(host).is_loopback)


def _decoded(document: bytes, shape: type[T], what: str) -> T:
    try:
        return msgspec.json.decode(document, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise Unavailable(f"{what} is not valid") from None
