import subprocess
import sys

import yaml
from click.testing import CliRunner

from pygress.cli import main
from tests.support.authority import Authority
from tests.support.manifests.builders import ingress, service, tls_secret

HASH = "{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g="


def render(objects, *flags):
    result = CliRunner().invoke(
        main, ["render", "-", *flags], input=yaml.dump_all(objects), catch_exceptions=False
    )
    assert result.exit_code == 0, result.output
    return result


def test_secrets_are_redacted_unless_asked_for(tmp_path):
    users = {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": "users"},
        "stringData": {"auth": f"u:{HASH}"},
    }
    guarded = ingress(
        "web", "web.test", "web", secret="tls", annotations={"auth-type": "basic", "auth-secret": "users"}
    )
    objects = [
        guarded,
        users,
        tls_secret("tls", *Authority(tmp_path).issue("web", "web.test")),
        *service("web", 9000),
    ]

    def private_keys(text):
        secrets = [found for found in yaml.safe_load_all(text) if "tls_certificate" in found]
        return {str(secret["tls_certificate"]["private_key"]) for secret in secrets}

    redacted, shown = render(objects).stdout, render(objects, "--show-secrets").stdout
    assert HASH in shown and HASH not in redacted
    assert len(private_keys(shown)) == 2 and len(private_keys(redacted)) == 1
    assert not private_keys(shown) & private_keys(redacted)
    assert redacted == render(objects[::-1]).stdout


def test_errors_stay_out_of_the_yaml():
    result = render([ingress("web", "web.test", "web", annotations={"allowlist-source-range": "everyone"})])
    assert "<stdin>:5: error[bad-value]" in result.stderr
    assert next(yaml.safe_load_all(result.stdout))["@type"].endswith(".Listener")


def test_istio_is_another_target():
    text = render([ingress("web", "web.test", "web"), *service("web", 9000)], "--to", "istio").stdout
    assert {"Gateway", "VirtualService"} <= {found["kind"] for found in yaml.safe_load_all(text)}


def test_separate_processes_print_the_same_text():
    annotations = {"enable-cors": "true", "limit-rps": "5", "affinity": "cookie"}
    objects = [ingress("web", "web.test", "web", annotations=annotations), *service("web", 9000)]
    command = [sys.executable, "-m", "pygress", "render", "-"]
    manifest = yaml.dump_all(objects).encode()

    outputs = {subprocess.check_output(command, input=manifest) for _ in range(3)}

    assert len(outputs) == 1
