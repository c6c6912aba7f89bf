import asyncio
import contextlib
import errno
import functools
import itertools
import os
import random
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from pygress.diagnostics import Code, Effect
from pygress.sources.files import FileSource, changes, disk, inotify, source
from pygress.sources.store import Store
from tests.support.waiting import await_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these orderings are inotify's")


def maps(**values):
    template = "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata: {v: %s}\n"
    return "".join(template % pair for pair in values.items())


def contents(store):
    return {obj.ref.name: int(obj.data["v"]) for obj in store.of_kind("ConfigMap")}


class Watched:
    """Records every state that an object goes through."""

    def __init__(self, folder):
        self.mark = folder / "mark.yaml"
        self.mark.write_text("# nothing yet")
        self.marks = itertools.count()
        self.store = Store()
        self.history = []
        self.store.listen(self._record)

    def _record(self, ref):
        if ref and ref.kind == "ConfigMap":
            self.history.append((ref.name, (obj := self.store.get(ref)) and int(obj.data["v"])))

    async def start(self, path, between=lambda: None):
        self.source = FileSource(self.store, [path, self.mark])
        self.source.load()
        self.history.clear()
        between()
        self.task = asyncio.create_task(self.source.watch())
        await self.sync()

    async def sync(self):
        """Events are handled in order, so once a later save has arrived the earlier ones have."""
        name = f"m{next(self.marks)}"
        self.mark.write_text(f"apiVersion: v1\nkind: Service\nmetadata: {{name: {name}}}")
        await self.until(lambda: [obj.ref.name for obj in self.store.of_kind("Service")] == [name])

    async def until(self, condition):
        await await_until(lambda: self.task.result() if self.task.done() else condition(), timeout=20)

    async def holds(self, **values):
        await self.until(lambda: contents(self.store) == values)


def watching(test):
    @functools.wraps(test)
    def run(*args, **kwargs):
        asyncio.run(test(*args, **kwargs))

    return run


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.yaml").write_text(maps(a=1, b=1))
    return tmp_path / "in"


@pytest.fixture
def watched(tmp_path):
    return Watched(tmp_path)


@pytest.fixture
def long_grace(monkeypatch):
    """Also shows that no save waits for these."""
    monkeypatch.setattr(changes, "DELETED_SECONDS", 600)
    monkeypatch.setattr(changes, "RENAMED_SECONDS", 600)
    monkeypatch.setattr(changes, "OVERTAKE_SECONDS", 0.01)


def in_place(file, content):
    with file.open("w") as output:
        yield
        output.write(content[: content.rindex("---")])
        output.flush()
        yield
        output.write(content[content.rindex("---") :])


def by_rename(file, content):
    yield from in_place(file.with_name(".a.yaml.tmp"), content)
    file.with_name(".a.yaml.tmp").replace(file)


def like_vim(file, content):
    file.rename(backup := file.with_name("a.yaml~"))
    yield
    yield from in_place(file, content)
    backup.unlink()


def like_git(file, content):
    file.unlink()
    yield
    yield from in_place(file, content)


def emptied_first(file, content):
    file.write_text("")
    yield
    file.write_text(content)


@pytest.mark.parametrize("named", ["", "a.yaml"], ids=["folder", "file"])
@pytest.mark.parametrize("save", [in_place, by_rename, like_vim, like_git, emptied_first])
@watching
async def test_a_save_goes_from_one_whole_version_to_the_next(folder, watched, long_grace, save, named):
    await watched.start(folder / named)
    for version in (2, 3):
        for _ in save(folder / "a.yaml", maps(a=version, b=version)):
            await watched.sync()
            assert contents(watched.store) == {"a": version - 1, "b": version - 1}
        await watched.holds(a=version, b=version)
    assert watched.history == [("a", 2), ("b", 2), ("a", 3), ("b", 3)]
    assert watched.store.problems() == []


@watching
async def test_a_save_that_the_next_has_overtaken_is_not_read_half_written(folder, watched, monkeypatch):
    await watched.start(folder)
    second_save, read_file = in_place(folder / "a.yaml", maps(a=3, b=3)), disk.read_file

    def overtaken(path):
        monkeypatch.setattr(disk, "read_file", read_file)
        next(second_save), next(second_save)
        return read_file(path)

    monkeypatch.setattr(disk, "read_file", overtaken)
    (folder / "a.yaml").write_text(maps(a=2, b=2))
    await watched.sync()
    assert watched.history == []
    list(second_save)
    await watched.holds(a=3, b=3)


@watching
async def test_last_good_objects_stay_until_the_file_is_mended(folder, watched):
    await watched.start(folder)
    steps = [
        (maps(a=2) + "---\n: [", {"a": 2, "b": 1}, [Effect.NOT_LOADED]),
        (maps(a=3, b="[]"), {"a": 3, "b": 1}, [Effect.NOT_LOADED]),
        ("", {"a": 3, "b": 1}, [Effect.STALE]),
        (maps(b="[]"), {"b": 1}, [Effect.NOT_LOADED]),
        (maps(b=4), {"b": 4}, []),
        ("# nothing", {}, []),
    ]
    for content, expected, effects in steps:
        (folder / "a.yaml").write_text(content)
        await watched.sync()
        assert contents(watched.store) == expected
        assert [problem.effect for problem in watched.store.problems()] == effects


@watching
async def test_an_object_that_moves_never_vanishes(folder, watched, long_grace):
    await watched.start(folder)
    (folder / "a.yaml").rename(folder / "z.yaml")
    await watched.sync()
    assert watched.store.problems() == []
    (folder / "z.yaml").write_text(maps(a=1))
    (folder / "b.yaml").write_text(maps(b=1))
    await watched.sync()
    (folder / "c.yaml").write_text(maps(a=1))
    await watched.sync()
    assert [problem.code for problem in watched.store.problems()] == [Code.DUPLICATE_OBJECT]
    (folder / "z.yaml").write_text("# moved")
    await watched.sync()
    assert (watched.history, watched.store.problems()) == ([], [])


@watching
async def test_folders_come_and_go(folder, watched, tmp_path):
    await watched.start(folder)
    (folder / "x/y").mkdir(parents=True)
    (folder / "x/y/c.yaml").write_text(maps(c=1))
    await watched.holds(a=1, b=1, c=1)
    (folder / "x").rename(folder / "w")
    await watched.sync()
    (folder / "w/y/c.yaml").write_text(maps(c=2))
    await watched.holds(a=1, b=1, c=2)
    assert watched.history == [("c", 1), ("c", 2)]
    (folder / "w").rename(tmp_path / "away")
    await watched.holds(a=1, b=1)
    shutil.rmtree(folder)
    await watched.holds()
    await watched.until(watched.store.problems)
    (tmp_path / "away").rename(folder)
    await watched.holds(c=2)
    assert watched.store.problems() == []


@watching
async def test_a_folder_that_goes_takes_its_unfinished_business_along(folder, watched, tmp_path):
    for name in "cd":
        (folder / name).mkdir()
        (folder / name / "x.yaml").write_text(maps(**{name: 1}))
    await watched.start(folder)
    (folder / "c/x.yaml").rename(tmp_path / "renamed")
    (folder / "c").rmdir()
    with (folder / "d/x.yaml").open("w"):
        (folder / "d").rename(tmp_path / "away")
        await watched.holds(a=1, b=1)


def relink(link, target):
    link.with_name("..tmp").symlink_to(target)
    link.with_name("..tmp").replace(link)


@pytest.mark.parametrize("named", ["", "c.yaml", "..data"])
@watching
async def test_a_mounted_config_map_is_followed(tmp_path, watched, named):
    mount = tmp_path / "mount"

    def publish(version):
        (mount / f"..{version}").mkdir(parents=True)
        (mount / f"..{version}/c.yaml").write_text(maps(c=version))
        relink(mount / "..data", f"..{version}")
        shutil.rmtree(mount / f"..{version - 1}", ignore_errors=True)

    publish(1)
    (mount / "c.yaml").symlink_to("..data/c.yaml")
    await watched.start(mount / named)
    for version in (2, 3):
        publish(version)
        await watched.holds(c=version)
    assert (watched.history, watched.store.problems()) == ([("c", 2), ("c", 3)], [])


@watching
async def test_links_to_files_elsewhere_are_followed(folder, watched, tmp_path, monkeypatch):
    monkeypatch.chdir(folder)
    await watched.start(".")
    for name in "cd":
        (tmp_path / name).write_text(maps(**{name: 1}))
    (folder / "c.yaml").symlink_to("../c")
    (folder / "d.yaml").hardlink_to(tmp_path / "d")
    await watched.holds(a=1, b=1, c=1, d=1)
    (tmp_path / "c").write_text(maps(c=2))
    await watched.holds(a=1, b=1, c=2, d=1)


@watching
async def test_nothing_is_missed_between_load_and_watch(folder, watched):
    await watched.start(folder, between=lambda: (folder / "a.yaml").write_text(maps(a=2, c=1)))
    assert contents(watched.store) == {"a": 2, "c": 1}


@watching
async def test_a_change_reads_only_its_file(folder, watched, monkeypatch):
    for number in range(50):
        (folder / f"{number}.yaml").write_text("# nothing")
    await watched.start(folder)
    touched, stat = set(), os.stat
    monkeypatch.setattr(os, "stat", lambda path, **rest: touched.add(Path(path)) or stat(path, **rest))
    (folder / "a.yaml").write_text(maps(a=2))
    await watched.holds(a=2)
    assert touched == {folder / "a.yaml"}


@watching
async def test_an_overflowing_queue_loses_nothing(folder, watched):
    await watched.start(folder)
    capacity = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    with (folder / "x").open("wb", 0) as first, (folder / "y").open("wb", 0) as second:
        for _ in range(capacity // 2 + 1):
            first.write(b"."), second.write(b".")
    (folder / "a.yaml").unlink()
    (folder / "c.yaml").write_text(maps(c=1))
    await watched.holds(c=1)


@pytest.mark.parametrize("failing", ["__init__", "add"])
@watching
async def test_without_watches_it_polls_and_says_so(folder, watched, monkeypatch, failing):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "a limit")

    monkeypatch.setattr(inotify.Inotify, failing, refuse)
    monkeypatch.setattr(changes, "POLL_SECONDS", 0.01)
    await watched.start(folder)
    (folder / "a.yaml").write_text(maps(a=2))
    await watched.holds(a=2)
    assert [problem.code for problem in watched.store.problems()] == [Code.SOURCE_DOWN]


@watching
async def test_other_systems_are_polled(folder, watched, monkeypatch):
    monkeypatch.setattr(source, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.delattr(source, "LinuxChanges")
    monkeypatch.setattr(changes, "POLL_SECONDS", 0.01)
    await watched.start(folder)
    (folder / "a.yaml").write_text(maps(a=2))
    await watched.holds(a=2)


@pytest.mark.parametrize("seed", range(8))
@watching
async def test_after_any_edits_the_store_equals_a_fresh_load(folder, watched, monkeypatch, seed):
    monkeypatch.setattr(changes, "DELETED_SECONDS", 0.002)
    monkeypatch.setattr(changes, "RENAMED_SECONDS", 0.004)
    choose = random.Random(seed)
    await watched.start(folder)
    for step in range(150):
        here, there = (folder / choose.choice(["x", "y", "x/z"]) for _ in range(2))
        file, other = (
            choose.choice([folder, path]) / choose.choice(["a.yaml", "b.yaml"]) for path in (here, there)
        )
        write = functools.partial(file.write_text, maps(**dict.fromkeys(choose.sample("abcde", 2), step)))
        edits = [
            write,
            write,
            write,
            file.unlink,
            here.mkdir,
            here.mkdir,
            functools.partial(shutil.rmtree, here),
        ]
        edits += [functools.partial(file.rename, other), functools.partial(here.rename, there)]
        with contextlib.suppress(OSError):
            choose.choice(edits)()
        await asyncio.sleep(choose.choice([0, 0, 0, 0.003]))
    FileSource(fresh := Store(), [folder]).load()
    await watched.holds(**contents(fresh))
    await watched.until(lambda: set(watched.store.problems()) == set(fresh.problems()))


@pytest.mark.parametrize("first", ["deleted", "reopened"])
@watching
async def test_a_save_does_not_overtake_an_earlier_change(watched, folder, monkeypatch, first):
    monkeypatch.setattr(changes, "OVERTAKE_SECONDS", 600)
    (folder / "c.yaml").write_text(maps(c=1))
    await watched.start(folder)
    seen = []
    loop = asyncio.get_running_loop()
    watched.store.listen(lambda _: loop.call_soon(lambda: seen.append(contents(watched.store))))
    if first == "deleted":
        (folder / "a.yaml").unlink()
        (folder / "c.yaml").write_text(maps(c=2))
    else:
        (folder / "a.yaml").write_text(maps(a=2))
        with (folder / "a.yaml").open("a") as still_open:
            print("# more to come", file=still_open, flush=True)
            (folder / "c.yaml").write_text(maps(c=2))
            for _ in range(50):
                await asyncio.sleep(0)
    expected = {"c": 2} if first == "deleted" else {"a": 2, "c": 2}
    await watched.until(lambda: expected in seen)
    assert all(state == expected for state in seen)
