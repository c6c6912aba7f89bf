"""What the admin port says of certificates' dates, beside what a verifying client finds."""

import ssl

import pytest

from pygress.admin.certificates import DAY, Standing, Validity
from tests.support.authority import Party
from tests.support.manifests.builders import ingress, secret, service
from tests.support.traffic.gateway import Gateway
from tests.support.waiting import wait_until

SECOND = 1 / DAY


@pytest.mark.parametrize(
    ("life", "left", "standing"),
    [(365, 31, "valid"), (365, 29, "expiring"), (90, 29, "expiring"), (6, 2, "valid"), (6, 1, "expiring")],
)
def test_a_short_life_is_warned_of_only_when_renewal_is_overdue(life, left, standing):
    assert Validity("", (left - life) * DAY, left * DAY).standing(0) is Standing(standing)


def test_each_use_is_listed_and_one_out_of_its_dates_is_a_diagnostic(tmp_path, a):
    root = Party("root")
    served = {
        "good": Party("good.test", root),
        "early": Party("early.test", root, days=(1, 9)),
        "chained": Party("chained.test", Party("middle", root, authority=True, expired=True)),
    }
    mutual = {
        "auth-tls-secret": "default/clients",
        "proxy-ssl-secret": "default/own",
        "backend-protocol": "HTTPS",
    }
    gateway = Gateway(tmp_path)
    gateway.write(
        *service("web", a.port),
        *(secret(name, party.pair) for name, party in served.items()),
        *(ingress(name, f"{name}.test", "web", secret=name) for name in served),
        secret("clients", {"ca.crt": Party("old", expired=True).pem + root.pem}),
        secret("own", Party("own", root, expired=True).pair | {"ca.crt": root.pem}),
        ingress("mutual", "mutual.test", "web", secret="good", annotations=mutual),
    )

    def reported():
        return {each["object"] for each in gateway.diagnostics() if each["code"] == "expired-certificate"}

    with gateway:
        wait_until(lambda: reported() == {f"Secret default/{name}" for name in ("early", "chained", "own")})
        listed = {
            (each["secret"], each["use"]): each["standing"] for each in gateway.api("certificates")["items"]
        }
        assert listed.items() >= {
            ("default/good", "server"): "valid",
            ("default/early", "server"): "not yet valid",
            ("default/chained", "server"): "expired",
            ("default/clients", "client authority"): "valid",
            ("default/own", "client to backends"): "expired",
        }.items()  # fmt: skip
        verifying = ssl.create_default_context(cadata=root.pem)
        assert gateway.request("good.test", tls=verifying).status == 200
        for name in ("early", "chained"):
            with pytest.raises(ssl.SSLCertVerificationError, match=r"not yet valid|expired"):
                gateway.request(f"{name}.test", tls=verifying)

        brief = secret("brief", Party("brief.test", root, days=(-1, 3 * SECOND)).pair)
        gateway.apply(brief, ingress("brief", "brief.test", "web", secret="brief"), file="brief.yaml")
        wait_until(lambda: "Secret default/brief" in reported(), "the expiry, with no change")
        gateway.delete("brief.yaml")
        wait_until(lambda: "Secret default/brief" not in reported(), "its end")
