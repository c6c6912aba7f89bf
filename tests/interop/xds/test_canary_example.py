"""examples/canary.py, run as a user would run it."""

import asyncio
import sys
from pathlib import Path
from subprocess import PIPE

import pytest
import yaml

from tests.support.waiting import await_until
from tests.support.xds.envoy import Lab, synchronously

EXAMPLES = Path(__file__).parents[3] / "examples"


@synchronously
async def test_the_shares_follow_the_typed_weight_and_no_request_fails(tmp_path):
    async with Lab("ads", tmp_path) as lab:
        stable, canary = [f"127.0.0.1:{await lab.backend(lambda request: request.host)}" for _ in range(2)]
        arguments = [stable, canary, f"--port={lab.port}", f"--xds-port={lab.xds_port}"]
        example = await asyncio.create_subprocess_exec(
            sys.executable, EXAMPLES / "canary.py", *arguments, stdin=PIPE, stdout=PIPE
        )
        lab.push_async_callback(example.communicate, b"")
        lab.callback(example.stdin.close)
        assert b"Serving ADS" in await example.stdout.readline()
        await lab.start_envoy(
            **yaml.safe_load((EXAMPLES / "canary-envoy.yaml").read_text().replace("9977", str(lab.xds_port)))
        )

        async def type_in(text):
            example.stdin.write(f"{text}\n".encode())
            return (await example.stdout.readline()).decode()

        async with lab.load() as throughout:
            assert "whole number" in await type_in("101")
            for weight, tolerance in [(0, 0), (20, 0.06), (100, 0)]:  # six standard deviations
                assert await type_in(weight) == f"{weight}% on 1 Envoy(s)\n"
                await lab.get()  # Envoy sends its ACK just before its worker takes the new table
                async with lab.load(limit=1600) as answers:
                    await await_until(lambda: answers.total() >= 1600)
                assert answers[200, canary] / answers.total() == pytest.approx(weight / 100, abs=tolerance)
        assert set(throughout) == {(200, stable), (200, canary)}
