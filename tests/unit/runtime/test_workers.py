import os

import pytest

from pygress.supervisor import capacity


@pytest.mark.parametrize(
    ("cpus", "quota", "expected"),
    [(2, None, 2), (64, "max 100000", 8), (64, "250000 100000", 3), (4, "10000 100000", 1)],
)
def test_workers_follow_the_cpus_and_the_quota_up_to_a_limit(cpus, quota, expected, tmp_path, monkeypatch):
    if quota:
        (tmp_path / "cpu.max").write_text(quota)
    monkeypatch.setattr(capacity, "_CPU_QUOTA", str(tmp_path / "cpu.max"))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(cpus), raising=False)
    assert capacity.workers() == expected
