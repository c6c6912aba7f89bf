"""The console, in Chromium."""

import pytest

from tests.support.authority import Authority
from tests.support.manifests.builders import ingress, service, tls_secret
from tests.support.traffic.browser import Browser
from tests.support.traffic.gateway import Gateway

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    with Browser() as browser:
        yield browser


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, browser):
    gateway = Gateway(tmp_path_factory.mktemp("console"))
    secret = tls_secret("shop-tls", *Authority(gateway.folder / "pki").issue("shop", "shop.test"))
    shop = ingress(
        "shop", "shop.test", "web", path="/cart", secret="shop-tls", annotations={"enable-cors": "true"}
    )
    odd = ingress("odd", "odd.test", "web", annotations={"allowlist-source-range": MARKUP})
    many = (ingress(f"app-{number}", f"app-{number}.test", "web") for number in range(100, 220))
    gateway.write(shop, secret, odd, *many, *service("web", 9000))
    with gateway:
        yield gateway


@pytest.fixture
def page(browser, gateway):
    origin = f"http://127.0.0.1:{gateway.admin_port}/"
    browser.open(origin)
    browser.shows("app-100.test")
    yield browser
    assert browser.complaints() == []
    loaded = browser.evaluate("performance.getEntriesByType('resource').map((entry) => entry.name)")
    assert loaded and all(url.startswith(origin) for url in loaded)


def test_hosts_are_paged_and_searched_and_lead_to_routes(page):
    assert "app-160.test" not in page.shows("Next")
    page.click("Next")
    assert "app-100.test" not in page.shows("app-160.test")
    page.type("input[type=search]", "/cart")
    page.shows("shop.test")
    page.click("shop.test")
    assert "objects.yaml:" in page.shows("Ingress default/shop")
    page.click("1 endpoint")
    page.shows("127.0.0.1:9000")
    page.click("Cors")
    page.shows('"origins"')


def test_text_from_a_manifest_stays_text(page):
    page.click("Diagnostics")
    assert "1 error" in page.shows(MARKUP[:10])
    assert page.evaluate("document.images.length") == 0


def test_certificates_and_proxies(page):
    page.click("Certificates")
    assert "default/shop-tls" in page.shows("89 days")
    page.click("Proxies")
    assert "delta-ads" in page.shows("synced")


def test_explain(page):
    page.click("Explain")
    page.shows("Client address")
    page.type("[name=url]", "https://shop.test/cart/1")
    page.type("[name=headers]", "x-team: a")
    page.click("Explain")
    page.shows("default/shop")
