"""The password check, through a real companion process and in isolation."""

import asyncio
import base64
import http.client
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

from pygress.companion import passwords
from pygress.companion.hashes import Scheme
from pygress.companion.passwords import MAX_WAITING_PER_CLIENT, Busy, PasswordVerifier
from pygress.http_server import MAX_REQUEST_BYTES
from tests.support.waiting import await_until, wait_until

PASSWORD = "pä:ss w".encode()
# Made by OpenSSL and the C library, not by the libraries under test.
HASHES = [
    "$apr1$BtSJLTC4$akDLjNKQWsIfvSeDFrn9j.",
    "$1$TybFdtrY$co0fuCMNfdxCYHeRBT/AF0",
    "$5$4Fwt7kZlsPUNGpG4$ZFUEODp3pLjyjFGyR3YvGnWLu.i2lwJn/amCgY8xQS0",
    "$6$ab$yjUn0n1qyR7PI22HI7V5Pv0J5tPTqzZv9i2PWTXnw2Q7W1An8azD4YBXzHPeQw5fr3CgmsEzoe30cZFG4bZPC.",
    "$5$rounds=1000$salt$kaqIOFQUyJGbPRnBYnHCnEs5wmUdgQ3MUxZMo4KhY7.",
    "$2a$04$abcdefghijklmnopqrstuustsGi6BDQkO4EI.CORnz6WjkkFAKKT6",
    "$2b$04$abcdefghijklmnopqrstuustsGi6BDQkO4EI.CORnz6WjkkFAKKT6",
    "$2y$04$abcdefghijklmnopqrstuustsGi6BDQkO4EI.CORnz6WjkkFAKKT6",
    "abAVIibOrcTyk",
    "{SHA}mv+lvY+FCRFB92XTd/NN2zycIlw=",
    "{SSHA}pnmAdHszbMiPLUc6DeUGGu/QgS5zYWx0",
    "{PLAIN}pä:ss w",
]
LONG_BCRYPT = "$2y$04$abcdefghijklmnopqrstuubzadhGtS2zEF.gu0yd0opP6cVzb.e0i"  # of 100 times "x"


class Companion:
    def __init__(self, path):
        self.path = path
        self.command = [sys.executable, "-m", "pygress", "companion", "--socket", str(path)]
        self.process = subprocess.Popen(self.command, stderr=subprocess.PIPE, text=True)
        wait_until(lambda: self.get("/healthz") == 200, "the companion")

    def connect(self):
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(60)
        connection.connect(str(self.path))
        return connection

    def get(self, target, headers=None):
        client = http.client.HTTPConnection("companion")
        with self.connect() as client.sock:
            client.request("GET", target, headers=headers or {})
            return client.getresponse().status

    def verify(self, password, stored):
        authorization = b"Basic " + base64.b64encode(b"user:" + password)
        return self.get("/verify", {"authorization": authorization, "x-password-hash": stored.encode()})

    def stop(self):
        self.process.terminate()
        return self.process.communicate(timeout=60)[1]


@pytest.fixture(scope="module")
def folder():
    with tempfile.TemporaryDirectory() as name:  # pytest's own paths can be too long for a socket
        yield Path(name)


@pytest.fixture(scope="module")
def companion(folder):
    started = Companion(folder / "shared")
    yield started
    started.stop()


@pytest.mark.parametrize("stored", HASHES)
def test_each_format_admits_only_its_password(companion, stored):
    guesses = [PASSWORD, b"wrong", b"", PASSWORD + b"\0", stored.encode(), PASSWORD]
    assert [companion.verify(guess, stored) for guess in guesses] == [204, 401, 401, 401, 401, 204]


def test_bcrypt_takes_passwords_longer_than_it_reads(companion):
    assert companion.verify(b"x" * 100, LONG_BCRYPT) == 204
    assert companion.verify(b"x" * 300, LONG_BCRYPT) == 401


@pytest.mark.parametrize(
    "stored",
    [
        "",
        "secret",
        "{SHA}",
        "{SSHA}!",
        "$apr1$",
        "$1$é$é",
        "$2y$00$" + "a" * 53,
        "$2y$31$" + "a" * 53,
        "$6$rounds=999999999$salt$" + "a" * 86,
    ],
)
def test_unusable_hashes_admit_nobody(companion, stored):
    assert [companion.verify(guess, stored) for guess in (b"", b"secret")] == [401, 401]


@pytest.mark.parametrize(
    ("authorization", "status"),
    [
        ("basic  dTpwdw==", 204),
        ("Basic dTpwdw", 204),
        ("Bearer dTpwdw==", 401),
        ("Basic cHc=", 401),
        ("Basic !", 401),
    ],
)
def test_forms_of_the_authorization_header(companion, authorization, status):
    assert (
        companion.get("/verify", {"authorization": authorization, "x-password-hash": "{PLAIN}pw"}) == status
    )


def test_a_connection_serves_several_requests_and_closes_on_nonsense(companion):
    with companion.connect() as connection:
        for request, status in [(b"GET /verify", b"401"), (b"GET /other", b"404"), (b"\x01", b"400")]:
            connection.sendall(request + b" HTTP/1.1\r\n\r\n")
            assert connection.recv(1000).split()[1] == status
        assert connection.recv(1000) == b""


def test_an_oversized_request_is_refused(companion):
    head = b"POST /verify HTTP/1.1\r\ncontent-length: %d\r\n\r\n" % (2 * MAX_REQUEST_BYTES)
    with companion.connect() as connection:
        connection.sendall(head.ljust(MAX_REQUEST_BYTES + 1))
        assert connection.recv(1000).split()[1] == b"413"


def test_a_socket_in_use_is_left_alone(companion):
    second = subprocess.run(companion.command, capture_output=True, text=True, timeout=60)
    assert second.returncode == 1
    assert second.stderr == f"Error: cannot listen on {companion.path}: Address already in use\n"
    assert companion.get("/healthz") == 200


def test_it_replaces_a_dead_socket_logs_no_credentials_and_stops_cleanly(folder):
    with socket.socket(socket.AF_UNIX) as dead:
        dead.bind(str(folder / "own"))
    own = Companion(folder / "own")
    for _ in range(2):
        own.verify(PASSWORD, "$2y$31$" + "a" * 53)
    with own.connect():
        log = own.stop()
    assert log == "companion: WARNING a password hash admits nobody: its bcrypt cost is above 14\n"
    assert own.process.returncode == 0
    assert not own.path.exists()


@pytest.fixture
def hashing(monkeypatch):
    """A scheme in which a password is its own hash, and the hash `stuck` takes until it is released."""

    state = SimpleNamespace(release=threading.Event(), hashed=[])

    def matches(password, stored):
        state.hashed.append(password)
        if stored == b"stuck":
            state.release.wait(60)
        return password == stored

    monkeypatch.setattr(passwords, "scheme_of", lambda stored: Scheme(matches))
    yield state
    state.release.set()


def test_a_verified_password_is_hashed_once_while_it_is_among_the_recent(hashing):
    async def scenario():
        checker = PasswordVerifier(capacity=2)
        assert all(await asyncio.gather(*(checker.verify(b"a", b"a") for _ in range(100))))
        for password in (b"b", b"a", b"c", b"a", b"b"):
            assert await checker.verify(password, password)
        assert not await checker.verify(b"a", b"changed")

    asyncio.run(scenario())
    assert hashing.hashed == [b"a", b"b", b"c", b"b", b"a"]


def test_one_clients_guesses_delay_another_client_by_one_check(hashing):
    async def scenario():
        checker = PasswordVerifier()
        guesses = [checker.verify(b"%d" % n, b"stuck", "guesser") for n in range(MAX_WAITING_PER_CLIENT)]
        answers = asyncio.gather(*guesses, checker.verify(b"stuck", b"stuck", "user"))
        await await_until(lambda: hashing.hashed)
        hashing.release.set()
        assert (await answers)[-1]

    asyncio.run(scenario())
    assert hashing.hashed[:2] == [b"0", b"stuck"]


def test_guessing_at_one_account_is_bounded_and_holds_up_no_other(hashing):
    async def scenario():
        checker = PasswordVerifier()
        guesses = asyncio.gather(
            *(checker.verify(b"%d" % n, b"stuck") for n in range(MAX_WAITING_PER_CLIENT))
        )
        await await_until(lambda: hashing.hashed)
        with pytest.raises(Busy):
            await checker.verify(b"one more", b"stuck")
        assert await checker.verify(b"other", b"other")
        assert not guesses.done()
        hashing.release.set()
        assert not any(await guesses)
        assert await checker.verify(b"stuck", b"stuck")

    asyncio.run(scenario())
