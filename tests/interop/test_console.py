"""The console, in Chromium, with 5,000 hosts."""

import pytest

from tests.support.authority import Party
from tests.support.manifests import gateway_api
from tests.support.manifests.builders import ingress, manifest, secret, service
from tests.support.traffic.browser import ENTER, TAB, Browser
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import Gateway
from tests.support.traffic.steady_load import SteadyLoad
from tests.support.waiting import wait_until

MARKUP = "<img src=x onerror=alert(1)>"
SEARCH = "input[type=search]"
PAGES = ["Hosts", "Diagnostics", "Gateways", "Policies", "Certificates", "Proxies", "Explain"]


def shop():
    root = Party("root")
    middle = Party("middle", root, authority=True, days=(-400, 10))
    annotations = {"enable-cors": "true"}
    yield secret("shop-tls", Party("shop.test", middle).pair)
    yield ingress("shop", "shop.test", "cart", path="/cart", secret="shop-tls", annotations=annotations)
    yield ingress(
        "next", "shop.test", "idle", path="/cart", annotations={"canary": "true", "canary-weight": "9"}
    )
    yield from service("idle")


def faulty():
    plugin = {"url": "file:///absent.wasm", "defaultConfigDisable": True}
    plugin["matchRules"] = [{"domain": ["plugged.test"], "config": {}}]
    yield manifest("WasmPlugin", "lock", None, "extensions.higress.io/v1alpha1", spec=plugin)
    yield ingress("plugged", "plugged.test", "web")
    yield ingress("odd", "odd.test", "web", annotations={"allowlist-source-range": MARKUP})
    yield ingress("lost", "*.lost.test", "absent")
    wrong = ingress("wrong", "wrong.test", "web")
    wrong["spec"]["rules"][0]["http"]["paths"][0]["backend"]["service"]["port"] = {"number": 81}
    yield wrong
    yield ingress("culprit", "shut.test", "web", annotations={"server-snippet": "auth_request /x;"})
    yield ingress("neighbour", "shut.test", "web", path="/other")


@pytest.fixture(scope="module")
def browser():
    with Browser() as browser:
        yield browser


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    gateway = Gateway(tmp_path_factory.mktemp("console"))
    with Echo("cart") as cart:
        many = (ingress(f"app-{number}", f"app-{number}.test", "web") for number in range(1000, 6000))
        gateway.write(*many, *service("web", 9000))
        gateway.write(*shop(), *service("cart", cart.port), file="shop.yaml")
        gateway.write(*faulty(), file="faulty.yaml")
        unused = manifest(
            "RoutePolicy", "keys", "default", "pygress.io/v1alpha1", spec={"apiKey": {"secret": "no"}}
        )
        broken = gateway_api.gateway(gateway_api.listener("secure", 443, "HTTPS", "api.test", "absent"))
        gateway.write(unused, broken, file="api.yaml")
        with gateway:
            yield gateway


@pytest.fixture
def page(browser, gateway):
    origin = f"http://127.0.0.1:{gateway.admin_port}/"
    browser.set_width(1280)
    browser.open("about:blank")
    browser.complaints()
    browser.open(origin)
    browser.shows("app-1000.test")
    yield browser
    assert [each for each in browser.complaints() if "/api/" not in each] == []
    loaded = browser.evaluate("performance.getEntriesByType('resource').map((entry) => entry.name)")
    assert loaded and all(url.startswith(origin) for url in loaded)


def lists(page, *expected):
    """Wait until the table's first column has these lines."""
    cells = "[...document.querySelectorAll('td:first-child')].map((cell) => cell.innerText)"
    wait_until(lambda: page.evaluate(cells) == list(expected), str(expected))


def visit(page, address):
    page.open(page.evaluate("location.origin") + address)


def test_the_page_number_survives_reload_and_back(page):
    page.click("Next")
    assert "app-1000.test" not in page.shows("app-1060.test")
    page.go("refresh")
    page.shows("51\N{EN DASH}100 of 5,0")
    page.go("back")
    page.shows("app-1000.test")


@pytest.mark.parametrize(
    ("pasted", "host"),
    [
        ("https://Shop.test:8443/cart/1?x=2", "shop.test"),
        ("/cart", "shop.test"),
        ("default/cart", "shop.test"),
        ("svc/cart", "shop.test"),
        ("cart.default.svc.cluster.local:80", "shop.test"),
        ("manifests/shop.yaml:12", "shop.test"),
        ("Ingress default/neighbour", "shut.test"),
        ("eu.lost.test", "*.lost.test"),
    ],
)
def test_a_search_finds_its_host_and_survives_reload_and_back(page, pasted, host):
    page.type(SEARCH, pasted + ENTER)
    lists(page, host)
    page.click(host)
    page.shows("Origin")
    page.go("back")
    lists(page, host)
    page.go("refresh")
    lists(page, host)
    assert page.evaluate(f"document.querySelector('{SEARCH}').value") == pasted
    page.go("back")
    page.shows("app-1000.test")


@pytest.mark.parametrize("pasted", ["http://eu.lost.test/x", "svc/absent", "lost"])
def test_diagnostics_take_the_same_searches(page, pasted):
    page.click("Diagnostics")
    page.shows("missing-port")
    page.type(SEARCH, pasted)
    lists(page, "warning\nmissing-service")


def test_failing_hosts_are_marked_and_lead_to_their_diagnostic(page):
    page.type("[name=failing]", " ")
    lists(page, "*.lost.test", "odd.test", "plugged.test", "shut.test", "wrong.test")
    assert "no such Service" in page.shows("default/neighbour")
    page.click("no such port")
    lists(page, "warning\nmissing-port")


def test_a_host_shows_its_routes_and_who_has_none(page):
    visit(page, "/#hosts/shop.test")
    assert "shop.yaml:" in page.shows("Service default/idle has no ready endpoints")
    page.click("Cors")
    page.shows('"origins"')
    visit(page, "/#hosts/shut.test")
    assert "Ingress default/neighbour" in page.shows("the whole host answers 503")


def test_a_mended_file_shows_on_an_open_page_which_keeps_focus_and_scroll(page, gateway):
    gateway.apply(ingress("late", "app-1020.test", "absent", path="/late"), file="late.yaml")
    page.shows("app-1020.test\n\t\nno such Service")
    page.evaluate("document.querySelector('a[href$=\"app-1030.test\"]').focus()")
    scrolled = page.evaluate("scrollY")
    gateway.apply(ingress("late", "app-1020.test", "web", path="/late"), file="late.yaml")
    page.shows("app-1020.test\n\t\nserving")
    assert page.evaluate("document.activeElement.innerText") == "app-1030.test"
    assert scrolled > 0 and abs(page.evaluate("scrollY") - scrolled) < 50


def test_text_from_a_manifest_stays_text(page):
    page.click("Diagnostics")
    page.shows(MARKUP[:10])
    assert page.evaluate("document.images.length") == 0


def test_the_other_lists(page):
    page.click("Certificates")
    assert "CN=middle" in page.shows("default/shop-tls")
    assert page.evaluate("document.querySelector('td .badge.warning').innerText") == "9 days"
    page.click("Gateways")
    page.shows("InvalidCertificateRef")
    page.click("Policies")
    assert "missing-secret" in page.shows("RoutePolicy default/keys")
    page.click("Proxies")
    assert "delta-ads" in page.shows("synced")


def test_a_route_has_charts_of_its_traffic(page, gateway):
    visit(page, "/#hosts/odd.test")
    page.shows("0.0 requests/s")
    assert gateway.request("odd.test").status == 503
    page.shows("100.0% errors")
    visit(page, "/#hosts/app-1001.test")
    gateway.apply(ingress("plain", "plain.test", "cart"), file="plain.yaml")
    with SteadyLoad("plain.test", gateway.http_port, None):
        visit(page, "/#hosts/plain.test")
        assert "95% within" in page.shows("0.0% errors")
    gateway.delete("plain.yaml")


def test_explain_is_in_the_address_without_credentials(page):
    page.click("Explain")
    page.shows("Client address")
    page.type("[name=headers]", "x-team: a\nAuthorization: Bearer hunter2")
    page.type("[name=url]", "https://shop.test/cart/1" + ENTER)
    page.shows("default/shop")
    page.go("refresh")
    page.shows("default/shop")
    assert "hunter2" in page.evaluate("document.querySelector('textarea').value")
    address = page.evaluate("location.href")
    assert "x-team" in address and "hunter2" not in address


def test_every_page_has_a_title_fits_a_phone_and_is_reached_by_keyboard(page):
    page.set_width(360)
    for number, title in enumerate(PAGES):
        page.evaluate("document.querySelector('header a').focus()")
        page.press(*[TAB] * number, ENTER)
        wait_until(lambda title=title: page.evaluate("document.title") == f"{title} · pygress", title)
        wait_until(lambda: page.evaluate("document.querySelector('td, textarea') !== null"), "its content")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, title


@pytest.mark.parametrize(
    ("address", "text"),
    [
        ("/#hosts/%E0%A4%A", "there is no host"),
        ("/#__proto__", "No such page"),
        ("/#hosts?page=-1e9", "app-1000"),
    ],
)
def test_a_malformed_address_is_survived(page, address, text):
    page.click("Proxies")
    visit(page, address)
    page.shows(text)


def test_a_page_says_when_it_is_not_current(browser, tmp_path):
    gateway = Gateway(tmp_path)
    gateway.write(ingress("web", "web.test", "web"))
    with gateway:
        browser.open(f"http://127.0.0.1:{gateway.admin_port}/")
        browser.shows("web.test")
    assert "web.test" in browser.shows("Not current")
    with gateway:
        assert "Not current" not in browser.shows("ready")
