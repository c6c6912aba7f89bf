import json

import click
import pytest
from click.testing import CliRunner

from pygress.cli import COMMANDS, flags, main
from pygress.diagnostics import Ref
from pygress.frontends.resolve.options import LocalBackend
from pygress.model.backends import Endpoint


def settings_of(*arguments, env=None):
    command = click.command()(flags.with_settings(server=True)(lambda settings: settings))
    return (
        CliRunner()
        .invoke(command, arguments, env=env, standalone_mode=False, catch_exceptions=False)
        .return_value
    )


@pytest.mark.parametrize(
    ("arguments", "classes"),
    [
        (["."], {"pygress": None, "higress": None, "nginx": None, "": None}),
        (["--kubernetes"], {"pygress": None}),
        (["--kubeconfig", __file__, "--watch-ingress-without-class"], {"pygress": None, "": None}),
        ([".", "--ingress-class", "a", "--ingress-class", "b=standard"], {"a": None, "b": "standard"}),
    ],
)
def test_the_classes_served_depend_on_the_source(arguments, classes):
    assert settings_of(*arguments).options.classes == classes


@pytest.mark.parametrize(
    ("text", "backend"),
    [
        ("web=127.0.0.1:9000", LocalBackend(None, "web", None, Endpoint("127.0.0.1", 9000))),
        ("shop/web:80=localhost:1", LocalBackend("shop", "web", 80, Endpoint("127.0.0.1", 1))),
        ("web:http=[::1]:9000", LocalBackend(None, "web", "http", Endpoint("::1", 9000))),
    ],
)
def test_local_backends(text, backend):
    assert settings_of(".", "--backend", text).options.local_backends == (backend,)


def test_flags_come_from_the_environment():
    env = {"PYGRESS_CONFIGMAP": "a/b", "PYGRESS_ACCESS_LOG": "off", "PYGRESS_WAIVE_SNIPPET": "a/x a/y"}
    settings = settings_of(".", env={**env, "PYGRESS_ADMIN_PORT": "tcp://10.96.0.7:15014"})
    assert settings.admin_port == 15014, "a Kubernetes service link is not a setting"
    assert settings.options.config_map == Ref("ConfigMap", "a", "b")
    assert settings.options.snippet_waivers == {"a/x", "a/y"}
    assert settings.profile.access_log == ""


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("run", "--kubernetes"),
        ("run absent.yaml", "absent.yaml"),
        ("run . --backend web", "HOST:PORT"),
        ("run . --backend web:0=127.0.0.1:1", "HOST:PORT"),
        ("run . --ingress-class a=apache", "nginx|standard"),
        ("run . --configmap settings", "NAMESPACE/NAME"),
        ("run . --bind everywhere", "IP address"),
        ("run . --http-port 8443", "must differ"),
        ("serve . --bind 0.0.0.0", "--xds-insecure"),
        (f"serve . --xds-cert {__file__}", "go together"),
        ("bootstrap --transport file", "--xds-dir"),
        ("bootstrap --server somewhere", "HOST:PORT"),
    ],
)
def test_wrong_usage_names_the_cause(arguments, complaint, monkeypatch):
    monkeypatch.setattr("pygress.app.lifetime.run_server", lambda *_: pytest.fail("a server would start"))
    result = CliRunner().invoke(main, arguments.split())
    assert result.exit_code == 2 and complaint in result.output


def test_the_bootstrap_opens_no_admin_port_unless_asked():
    assert "admin" not in json.loads(CliRunner().invoke(main, ["bootstrap"]).output)


@pytest.mark.parametrize("name", sorted(COMMANDS.keys() & {"run", "serve", "bootstrap", "render", "drain"}))
def test_each_flag_has_a_variable(name):
    declared = [param for param in main.get_command(None, name).params if isinstance(param, click.Option)]
    assert declared and all(param.envvar.startswith("PYGRESS_") for param in declared)
