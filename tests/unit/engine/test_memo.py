import pytest

from pygress.engine.memo import Stage, Table
from pygress.engine.stages import Runner, StageGroup
from pygress.engine.views import Changes, Index, Merge


def table(**values):
    made = Table()
    for key, value in values.items():
        made.put(key, value)
    return made


def work(*stages):
    return sum(1 for stage in stages for _ in stage.refresh())


def following(pointers, targets, recover=None):
    return Stage(pointers, lambda _, name, reader: 12 // (reader.get(targets, name) or 1), recover)


def test_a_miss_is_woken_by_a_late_arrival():
    targets = table()
    stage = following(table(x="a", y="b"), targets)
    work(stage)
    targets.put("a", 3)
    assert (work(stage), stage.values) == (1, {"x": 4, "y": 12})


def test_a_key_that_is_no_longer_read_wakes_nobody():
    pointers, targets = table(x="a", y="a"), table(a=2, b=3)
    stage = following(pointers, targets)
    work(stage)
    pointers.put("x", "b")
    pointers.put("y", None)
    work(stage)
    targets.put("a", 6)
    assert (work(stage), stage.values) == (0, {"x": 4})


def test_an_equal_result_stops_the_work():
    numbers = table(x=1)
    parity = Stage(numbers, lambda _, number, __: number % 2)
    names = Stage(parity, lambda _, odd, __: "odd" if odd else "even")
    work(parity, names)
    numbers.put("x", 3)
    assert (work(parity), work(names)) == (1, 0)


def test_a_failed_key_is_tried_again_when_what_it_read_changes():
    targets = table(a="text", b=2)
    stage = following(table(x="a", y="b"), targets, lambda *_: "failed")
    work(stage)
    assert stage.values == {"x": "failed", "y": 6}
    targets.put("a", 4)
    work(stage)
    assert stage.values == {"x": 3, "y": 6}


def test_that_holds_when_the_exception_escapes_too():
    targets = table(a="text")
    stage = following(table(x="a"), targets)
    with pytest.raises(TypeError):
        work(stage)
    targets.put("a", 4)
    work(stage)
    assert stage.values == {"x": 3}


def test_a_closed_stage_follows_nothing():
    pointers, targets = table(x="a"), table(a=2)
    stage = following(pointers, targets)
    work(stage)
    stage.close()
    pointers.put("y", "a")
    targets.put("a", 3)
    assert work(stage) == 0


def test_an_index_moves_members_and_drops_empty_groups():
    words = table(x="ab", y="b")
    letters = Index(words, lambda _, word: ((letter, word) for letter in word))
    sizes = Stage(letters, lambda _, members, __: len(members))
    work(sizes)
    words.put("x", "bc")
    work(sizes)
    assert letters.values == {"b": {"x": "bc", "y": "b"}, "c": {"x": "bc"}}
    assert sizes.values == {"b": 2, "c": 1}


def test_the_least_rank_keeps_a_key_and_hands_it_on():
    first, second = table(x=1), table(x=2, y=3)
    merged = Merge().include(second, lambda *entry: [entry], rank=1).include(first, lambda *entry: [entry])
    assert merged.values == {"x": 1, "y": 3}
    second.put("x", 4)
    first.put("x", None)
    assert merged.values == {"x": 4, "y": 3}
    second.put("x", None)
    assert merged.values == {"y": 3}


def test_a_key_that_moves_between_sources_survives_either_order():
    names = table(old="x")
    merged = Merge().include(names, lambda source, name: [(name, source)])
    names.put("new", "x")
    names.put("old", None)
    assert merged.values == {"x": "new"}


def test_changes_leave_out_what_came_and_went():
    numbers = table(kept=1, gone=2)
    changes = Changes(numbers)
    changes.take()
    numbers.put("brief", 3)
    for key in ("brief", "gone"):
        numbers.put(key, None)
    assert changes.take() == {"gone": None}


def test_a_stage_runs_after_one_that_it_reads_though_that_was_made_later():
    numbers, group = table(a=1), StageGroup()
    sums = group.add(Stage(numbers, lambda key, number, reader: number + (reader.get(doubles, key) or 0)))
    doubles = group.add(Stage(numbers, lambda _, number, __: 2 * number))
    runner = Runner([group])
    runner.settle()
    numbers.put("a", 2)
    assert (len(list(runner.steps())), sums.values) == (2, {"a": 6})


def test_a_pipelined_run_has_results_before_the_first_stage_is_done(monkeypatch):
    monkeypatch.setattr("pygress.engine.stages.BATCH", 2)
    group, order = StageGroup(), []

    def noting(name):
        return lambda _, number, __: order.append(name) or number

    first = group.add(Stage(table(a=1, b=2, c=3), noting("first")))
    group.add(Stage(first, noting("patient")))
    group.add(Stage(first, noting("eager"), eager=True))
    list(Runner([group]).steps(pipelined=True))
    assert order[:5] == ["first", "first", "eager", "eager", "first"]
    assert sorted(order[5:]) == ["eager", "patient", "patient", "patient"]


def test_a_table_that_all_keys_depend_on_wakes_all_until_the_stage_is_closed():
    factor = table(by=2)
    stage = Stage(table(a=1, b=2), lambda _, number, __: number * factor.values["by"])
    stage.depend_on(factor)
    work(stage)
    factor.put("by", 3)
    assert (work(stage), stage.values) == (2, {"a": 3, "b": 6})
    stage.close()
    factor.put("by", 4)
    assert work(stage) == 0
