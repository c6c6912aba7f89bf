"""The HTML report of `check`, in Chromium and on paper."""

import subprocess

import pytest
import yaml

from tests.support.manifests.builders import ingress
from tests.support.manifests.gateway_api import gateway, listener, route, rule
from tests.support.programs import require
from tests.support.traffic.browser import Browser
from tests.support.traffic.gateway import PYGRESS

BROKEN = {"allowlist-source-range": "10.0.0.0/33"}
LONG = "a" * 63 + "." + "b" * 63
PLAIN = [f"app-{number}" for number in range(100, 260)]
OBJECTS = [
    ingress("shop", "shop.test", "web", annotations=BROKEN),
    ingress("shop-canary", "shop.test", "next", annotations={"canary": "true", "canary-weight": "5"}),
    ingress("tuned", "tuned.test", "other", annotations={"proxy-read-timeout": "soon"}, secret="tuned-tls"),
    ingress(LONG, "long.test", "other", annotations={"proxy-read-timeout": "x" * 200}),
    *(ingress(name, f"{name}.test", "other") for name in PLAIN),
    gateway(listener("http", 80)),
    route("admin", "admin.test", rule("/", "other"), annotations=BROKEN),
]


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    report = tmp_path_factory.mktemp("report") / "report.html"
    command = [*PYGRESS, "check", "-", "--format", "html"]
    report.write_text(
        subprocess.run(command, input=yaml.dump_all(OBJECTS), capture_output=True, text=True).stdout
    )
    with Browser() as browser:
        browser.open(report.as_uri())
        yield browser
        assert browser.complaints() == []


def test_on_paper_each_object_has_its_verdict_cause_and_remedy_on_one_sheet(page):
    text = subprocess.check_output([require("pdftotext"), "-raw", "-", "-"], input=page.printed()).decode()
    sheets = [" ".join(sheet.split()) for sheet in text.split("\f")]
    assert len(sheets) > 2
    for heading, cause, remedy in [
        ("Ingress default/shop refused", "'10.0.0.0/33' is not an address range", "Correct the value."),
        (
            "Ingress default/shop-canary refused",
            "because of Ingress default/shop:",
            "Mend Ingress default/shop.",
        ),
        ("Ingress default/tuned with differences", "'soon' is not", "Correct the value."),
        ("HTTPRoute default/admin refused", "'10.0.0.0/33' is not an address range", "Correct the value."),
    ]:
        (place,) = (sheet.partition(heading)[2] for sheet in sheets if heading in sheet)
        own_cause, _, rest = place.partition("Remedy ")
        assert cause in own_cause and rest.startswith(remedy), place
    assert [name for name in (*PLAIN, "tuned-tls") if f"default/{name}" not in text] == []


def test_at_phone_width_nothing_reaches_past_the_edge(page):
    page.set_width(360)
    edges = "[...document.querySelectorAll('main *')].map((each) => each.getBoundingClientRect().right)"
    assert page.evaluate(f"[innerWidth, Math.max(document.documentElement.scrollWidth, ...{edges})]") == [
        360,
        360,
    ]


def test_a_cause_leads_to_the_place_of_each_object(page):
    page.click("default/shop-canary")
    assert (
        page.evaluate("document.querySelector(':target h3').innerText")
        == "Ingress default/shop-canary refused"
    )
