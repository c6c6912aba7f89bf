"""Chromium logs in at a real OpenID provider, through two gateways that share nothing but the manifests."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.support.manifests.builders import service
from tests.support.manifests.recipes import named_by, recipe
from tests.support.ports import free_port
from tests.support.programs import require, unavailable
from tests.support.traffic.browser import Browser
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import Gateway, send
from tests.support.traffic.relay import Relay
from tests.support.waiting import wait_until

MODULES = Path(__file__).parents[3] / ".tools" / "openid"
HOST = "shop.test"


@pytest.fixture
def balancer():
    with Relay() as relay:
        yield relay


@pytest.fixture
def provider(balancer, tmp_path):
    """Its URL, and a function that lists its grants."""
    if not MODULES.is_dir():
        unavailable("the OpenID provider is not installed")
    port, front = free_port(), balancer.port
    own = recipe("Login")[0]["stringData"]
    client = {
        "client_id": own["client-id"],
        "client_secret": own["client-secret"],
        "redirect_uris": [f"https://{HOST}:{front}/oauth2/callback"],
        "post_logout_redirect_uris": [f"https://{HOST}:{front}/"],
    }
    command = [require("node"), Path(__file__).with_name("provider.mjs"), str(port), json.dumps(client)]
    log = tmp_path / "provider.log"
    with (
        log.open("w") as output,
        subprocess.Popen(command, stdout=output, env=os.environ | {"MODULES": MODULES}) as node,
    ):
        try:
            wait_until(lambda: send(port, "127.0.0.1", "/jwks").status == 200, "the provider")
            yield f"http://127.0.0.1:{port}", lambda: log.read_text().split("granted ")[1:]
        finally:
            node.terminate()


def test_a_session_spans_replicas_and_restarts_is_refreshed_and_ends(provider, balancer, tmp_path):
    (issuer, grants), front = provider, balancer.port
    page = f"https://{HOST}:{front}/app/orders?page=2"
    first, second = Gateway(tmp_path / "first"), Gateway(tmp_path / "second")

    def lead_to(gateway):
        with balancer.cut():
            pass
        balancer.targets = [gateway.https_port]

    def visit():
        browser.open(page)
        browser.shows('"x-email": "ada@example.com"')

    arguments = (
        "--ignore-certificate-errors",
        f"--host-resolver-rules=MAP {HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    )
    with Echo("a") as backend:
        for gateway in (first, second):
            gateway.write(
                *service("a", backend.port),
                *recipe("Login", issuer),
                named_by("staff-login", HOST, path="/app"),
            )
        with first, second, Browser(*arguments) as browser:
            lead_to(first)
            browser.open(page)
            lead_to(second)  # the one that did not begin the flow must end it
            browser.type("[name=login]", "ada")
            browser.type("[name=password]", "any")
            browser.click("Sign-in")
            browser.shows("Continue")
            browser.click("Continue")
            assert '"path": "/app/orders?page=2"' in browser.shows('"x-email": "ada@example.com"')

            first.stop()
            first.start()
            lead_to(first)
            visit()
            wait_until(lambda: visit() or "refresh_token\n" in grants(), "a refresh", pause=1)
            lead_to(second)
            visit()
            assert grants().count("authorization_code\n") == 1

            forged = {
                "x-email": "root",
                "x-pygress-id-token": "x",
                "cookie": backend.seen[-1]["headers"]["cookie"],
            }
            assert first.request(HOST, "//app", tls=True, headers=forged).status == 302

            browser.open(f"https://{HOST}:{front}/oauth2/sign_out")
            browser.click("Yes, sign me out")
            browser.shows("Sign-in")
            browser.open(page)
            browser.shows("Sign-in")
