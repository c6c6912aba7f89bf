"""What a gateway without a cluster needs: certificates from files, and rotated logs."""

import signal
import ssl

import pytest
from click.testing import CliRunner

from pygress.cli import main
from tests.support.authority import Authority
from tests.support.manifests.builders import ingress, service
from tests.support.traffic.gateway import Gateway
from tests.support.waiting import wait_until


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("machine")


@pytest.fixture(scope="module")
def authority(folder):
    return Authority(folder / "archive")


@pytest.fixture(scope="module")
def gateway(folder, authority, a):
    for name, target in zip(("chain.pem", "key.pem"), authority.issue("first", "web.test"), strict=True):
        (folder / name).symlink_to(target)
    both = "\ufeff" + "".join(path.read_text() for path in reversed(authority.issue("other", "other.test")))
    (folder / "both.pem").write_text(both, newline="\r\n")
    flags = [
        f"--tls-secret=web={folder}/chain.pem,{folder}/key.pem",
        f"--tls-secret=edge/any={folder}/both.pem",
    ]
    flags += ["--default-ssl-certificate=edge/any", f"--access-log={folder}/access.log"]
    with Gateway(folder, *flags) as running:
        running.apply(ingress("web", "web.test", "web", secret="web"), *service("web", a.port))
        yield running


def serves(gateway, host, certificate):
    return gateway.request(host, tls=True).certificate == ssl.PEM_cert_to_DER_cert(certificate.read_text())


def test_one_file_may_hold_both_as_windows_saves_it(gateway, folder):
    assert serves(gateway, "unknown.test", folder / "archive/other.crt")


def test_a_renewal_applies_once_both_files_are_new(gateway, folder, authority):
    def relink(name, target):
        (folder / "draft.pem").symlink_to(target)
        (folder / "draft.pem").replace(folder / name)

    certificate, key = authority.issue("second", "web.test")
    relink("chain.pem", certificate)
    (problem,) = wait_until(gateway.diagnostics)
    assert problem["code"] == "bad-certificate" and "does not belong" in problem["message"]
    gateway.sync()
    assert serves(gateway, "web.test", folder / "archive/first.crt")
    relink("key.pem", key)
    wait_until(lambda: serves(gateway, "web.test", certificate) and not gateway.diagnostics())


@pytest.mark.parametrize(
    ("value", "complaint"),
    [
        ("web={0}/absent.pem", "absent.pem cannot be read: No such file"),
        ("web={0}", "Not a regular file"),
        ("web={0}/authority.crt", "not an unencrypted PEM private key"),
        ("{0}/authority.crt", "is not [NAMESPACE/]NAME=CERTIFICATE[,KEY]"),
    ],
)
def test_files_that_do_not_load_stop_the_start(folder, authority, value, complaint):
    result = CliRunner().invoke(
        main, ["check", str(folder), "--tls-secret", value.format(folder / "archive")]
    )
    assert result.exit_code == 2 and complaint in result.output


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGUSR1])
def test_a_signal_reopens_the_access_log(gateway, folder, number):
    log = folder / "access.log"
    log.rename(folder / f"access.log.{number}")
    gateway.process.send_signal(number)
    wait_until(lambda: gateway.request("web.test", "/after", tls=True) and "/after" in log.read_text())
