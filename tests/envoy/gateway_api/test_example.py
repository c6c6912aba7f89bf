"""examples/gateway-api as its page runs it, and a plugin that names one of its routes."""

from pathlib import Path

from tests.support.manifests.builders import manifest
from tests.support.traffic.gateway import Gateway
from tests.support.waiting import wait_until

EXAMPLE = Path(__file__).parents[3] / "examples/gateway-api"
HOST = "shop.example.com"


def test_the_example_is_served_and_a_plugin_can_cover_one_of_its_routes(tmp_path, backends):
    with Gateway(tmp_path, EXAMPLE, "--backend", f"shop={backends['a'].address}") as proxy:
        assert [proxy.request(HOST, path).echo["path"] for path in ("/cart", "/v1/cart")] == ["/cart"] * 2
        assert proxy.request(HOST, "/admin").status == 403

        # A plugin without its module shuts just what it covers.
        spec = {"url": f"file://{tmp_path}/absent.wasm", "matchRules": [{"ingress": ["shop"], "config": {}}]}
        spec |= {"defaultConfigDisable": True}
        proxy.apply(manifest("WasmPlugin", "lock", None, "extensions.higress.io/v1alpha1", spec=spec))
        wait_until(lambda: proxy.request(HOST, "/cart").status == 503)
        assert proxy.request("other.test").status == 404
