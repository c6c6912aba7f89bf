"""A real Prometheus scrapes a gateway, and answers what dashboards, alerts and canary analysis ask."""

import asyncio
import json
import subprocess
from pathlib import Path
from urllib.parse import urlencode

import pytest
import yaml
from aiohttp import web

from tests.support.authority import Authority
from tests.support.manifests.builders import ingress, service, tls_secret
from tests.support.ports import free_port
from tests.support.programs import require
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import Gateway, send
from tests.support.waiting import wait_until

CHART = Path(__file__).parents[2] / "charts/pygress"
NGINX = "nginx_ingress_controller_"
CANARY_SECONDS, ROUNDS, DAY = 0.3, 5, 86400


async def slow_and_flaky(request):
    await asyncio.sleep(CANARY_SECONDS)
    return web.Response(status=500 if request.path == "/fail" else 200)


def one_round(gateway):
    """The primary takes four requests, and the canary four, of which it fails one."""
    for path in ("/", "/", "/", "/fail"):
        gateway.request("shop.test", path)
        gateway.request("shop.test", path, headers={"x-canary": "always"})


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("prometheus"), free_port()

    def query(expression):
        answer = json.loads(send(port, "localhost", "/api/v1/query?" + urlencode({"query": expression})).body)
        assert answer["status"] == "success", answer
        return [float(series["value"][1]) for series in answer["data"]["result"]]

    with (
        Echo() as primary,
        Echo(handler=slow_and_flaky) as canary,
        Gateway(folder, "--nginx-metrics") as gateway,
    ):
        gateway.apply(
            *(*service("stable", primary.port), *service("next", canary.port)),
            ingress("shop", "shop.test", "stable"),
            ingress(
                "trial", "shop.test", "next", annotations={"canary": "true", "canary-by-header": "x-canary"}
            ),
            ingress("safe", "safe.test", "stable", secret="tls"),
            tls_secret("tls", *Authority(folder).issue("safe", "safe.test")),
        )
        target = {"honor_labels": True, "static_configs": [{"targets": [f"127.0.0.1:{gateway.admin_port}"]}]}
        jobs = [
            {"job_name": path, "metrics_path": path, **target} for path in ("/metrics", "/metrics/traffic")
        ]
        (folder / "config").write_text(
            yaml.dump({"global": {"scrape_interval": "2s"}, "scrape_configs": jobs})
        )
        flags = [f"--config.file={folder}/config", f"--storage.tsdb.path={folder}/data", "--log.level=warn"]
        server = subprocess.Popen([require("prometheus"), *flags, f"--web.listen-address=127.0.0.1:{port}"])
        try:
            wait_until(lambda: send(port, "localhost", "/-/ready").status == 200)
            for rounds, total in ((1, 8), (ROUNDS - 1, 8 * ROUNDS)):  # a rate needs a series to exist first
                for _ in range(rounds):
                    one_round(gateway)
                gateway.sync()
                wait_until(lambda total=total: query("sum(pygress_requests_total)") == [total])
            yield query
        finally:
            server.kill()
            server.wait()


def rate(metric, selector, by=""):
    return f'sum by ({by}) (rate({metric}{{namespace="default",{selector}}}[10m]))'


def test_what_canary_analysis_asks(ask):
    canary = 'ingress="shop",canary!=""'
    succeeded = rate(f"{NGINX}requests", f'{canary},status!~"5.*"')
    assert ask(f"{succeeded} / {rate(f'{NGINX}requests', canary)}") == [pytest.approx(0.75, abs=0.01)]
    total, count = (rate(f"{NGINX}response_duration_seconds_{part}", canary) for part in ("sum", "count"))
    (average,) = ask(f"{total} / {count}")
    assert 0.95 * CANARY_SECONDS < average < 10 * CANARY_SECONDS


def test_what_ingress_nginxs_dashboard_asks(ask):
    shop = 'ingress="shop",controller_class=~".+",controller_pod=~".+"'
    assert ask(f"sum({NGINX}requests{{{shop}}})") == [8 * ROUNDS]
    succeeded = rate(f"{NGINX}requests", f'{shop},status!~"[4-5].*"')
    assert ask(f"{succeeded} / {rate(f'{NGINX}requests', shop)}") == [pytest.approx(7 / 8, abs=0.01)]
    buckets = rate(f"{NGINX}request_duration_seconds_bucket", shop, "le")
    (quick,), (slow,) = (ask(f"histogram_quantile({share}, {buckets})") for share in (0.25, 0.9))
    assert quick < 0.25 < slow
    (left,) = ask(f'avg by (host) ({NGINX}ssl_expire_time_seconds{{host="safe.test"}}) - time()')
    assert 89 * DAY < left < 90 * DAY
    assert len(ask(f'{NGINX}config_hash{{controller_class=~".+"}}')) == 1


def test_every_panel_of_our_dashboard_has_data(ask):
    answers = {}
    for panel in json.loads((CHART / "dashboards/pygress.json").read_text())["panels"]:
        for target in panel["targets"]:
            expression = target["expr"].replace("$__rate_interval", "10m")
            answers[panel["title"]] = ask(expression.replace("$namespace", ".*").replace("$name", ".*"))
            assert answers[panel["title"]], target
    assert answers["Share of 5xx answers, by route"] == [pytest.approx(0.25, abs=0.01)]


ROUTE = 'namespace="shop",kind="Ingress",name="web"'
# For each alert: its series, with the values that must fire it and those that must not.
ALERTS = {
    "PygressRouteFailing": [
        (f'pygress_requests_total{{{ROUTE},status="200"}}', "0+600x90", "0+600x90"),
        (f'pygress_requests_total{{{ROUTE},status="503"}}', "0+60x90", "0+6x90"),
    ],
    "PygressRouteSlow": [
        (f'pygress_request_duration_seconds_bucket{{{ROUTE},le="2.5"}}', "0+30x90", "0+59x90"),
        (f'pygress_request_duration_seconds_bucket{{{ROUTE},le="5"}}', "0+60x90", "0+60x90"),
        (f'pygress_request_duration_seconds_bucket{{{ROUTE},le="+Inf"}}', "0+60x90", "0+60x90"),
    ],
    "PygressConfigurationRejected": [('pygress_proxies{state="rejected"}', "1+0x90", "0+0x90")],
    "PygressManifestErrors": [('pygress_diagnostics{severity="error"}', "2+0x90", "0+0x90")],
    "PygressCertificateExpiring": [
        ('pygress_certificate_expiry_timestamp_seconds{secret="tls"}', f"{10 * DAY}+0x90", f"{20 * DAY}+0x90")
    ],
    "PygressTrafficUncounted": [("pygress_traffic_dropped_total", "0+1x90", "7+0x90")],
}


def test_each_alert_fires_for_its_cause_and_not_without(ask, tmp_path):
    rules = CHART / "rules/alerts.yaml"
    assert {rule["alert"] for rule in yaml.safe_load(rules.read_text())["groups"][0]["rules"]} == set(ALERTS)
    tests = []
    for alert, inputs in ALERTS.items():
        assert all(ask(series.partition("{")[0]) for series, *_ in inputs), f"{alert} reads no real metric"
        for column, samples in ((1, [{"labels": "{}", "value": 1}]), (2, [])):
            firing = f'count(ALERTS{{alertname="{alert}",alertstate="firing"}})'
            tests.append(
                {
                    "interval": "1m",
                    "input_series": [{"series": row[0], "values": row[column]} for row in inputs],
                    "promql_expr_test": [{"expr": firing, "eval_time": "80m", "exp_samples": samples}],
                }
            )
    (tmp_path / "tests.yaml").write_text(yaml.dump({"rule_files": [str(rules)], "tests": tests}))
    subprocess.run([require("promtool"), "test", "rules", tmp_path / "tests.yaml"], check=True)
