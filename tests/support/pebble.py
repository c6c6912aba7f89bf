"""Pebble, a small ACME authority, with a DNS server that leads every name to loopback."""

import contextlib
import json
import os
import ssl
import subprocess

from tests.support.authority import Authority
from tests.support.ports import free_port
from tests.support.programs import require
from tests.support.traffic.gateway import send
from tests.support.waiting import wait_until

DAY = 86400


class Pebble(contextlib.ExitStack):
    """It validates a name by asking `http_port` on loopback, three times."""

    def __init__(self, folder, http_port, lifetime=90 * DAY, order_seconds=1):
        super().__init__()
        self._folder = folder / "pebble"
        authority = Authority(self._folder)
        certificate, key = map(str, authority.issue("pebble", "localhost"))
        self._port, self._management, self._dns, self._dns_management = (free_port() for _ in range(4))
        self.flags = ["--acme-email", "ops@example.com", "--acme-ca", authority.certificate]
        self.flags += ["--acme-directory", f"https://localhost:{self._port}/dir"]
        settings = {
            "listenAddress": f"127.0.0.1:{self._port}",
            "managementListenAddress": f"127.0.0.1:{self._management}",
            "certificate": certificate,
            "privateKey": key,
            "httpPort": http_port,
            "retryAfter": {"authz": 1, "order": order_seconds},
            "keyAlgorithm": "ecdsa",
            "profiles": {"default": {"description": "", "validityPeriod": lifetime}},
        }
        (self._folder / "config.json").write_text(json.dumps({"pebble": settings}))

    def __enter__(self):
        dns = f"127.0.0.1:{self._dns}"
        unused = (f"-{name}=" for name in ("defaultIPv6", "doh", "http01", "https01", "tlsalpn01"))
        self._start(
            "pebble-challtestsrv",
            f"-dnsserver={dns}",
            f"-management=127.0.0.1:{self._dns_management}",
            *unused,
        )
        self._start("pebble", "-config", self._folder / "config.json", "-dnsserver", dns)
        wait_until(lambda: send(self._dns_management, "localhost"))
        self.root = wait_until(
            lambda: send(self._management, "localhost", "/roots/0", tls=True)
        ).body.decode()
        return self

    def trusted(self):
        return ssl.create_default_context(cadata=self.root)

    def count(self, words):
        return (self._folder / "pebble.log").read_text().count(words)

    @property
    def accounts(self):
        return self.count("accounts in memory")

    @property
    def orders(self):
        return self.count("Added order")

    def lose(self, name):
        """From now on, the name does not resolve."""
        send(
            self._dns_management, "localhost", "/set-servfail", method="POST", body=json.dumps({"host": name})
        )

    def ask_for_renewal(self, der):
        window = {"suggestedWindow": {"start": "2020-01-01T00:00:00Z", "end": "2020-01-02T00:00:00Z"}}
        wish = json.dumps({"Certificate": ssl.DER_cert_to_PEM_cert(der), "ARIResponse": json.dumps(window)})
        details = {"method": "POST", "body": wish, "headers": {"User-Agent": "test"}}
        reply = send(self._management, "localhost", "/set-renewal-info/", tls=True, **details)
        assert reply.status == 200, reply

    def _start(self, program, *flags):
        log = self.enter_context((self._folder / f"{program}.log").open("wb"))
        env = os.environ | {"PEBBLE_VA_NOSLEEP": "1", "PEBBLE_AUTHZREUSE": "0"}
        process = subprocess.Popen([require(program), *flags], stdout=log, stderr=log, env=env)
        self.callback(process.wait)
        self.callback(process.kill)
