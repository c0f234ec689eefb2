"""Progress and Ctrl-C do not wait for a long step to end."""

from threading import Event

import pytest

from nearkin.base import progress
from nearkin.neighbors.threads import Threads

HANG = 60  # seconds


def test_progress_shows_before_the_first_result(monkeypatch):
    lines, is_shown = [], Event()
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(progress, "tell", lambda line: (lines.append(line), is_shown.set()))
    results = (is_shown.wait(HANG) for _ in range(2))
    assert list(progress.with_progress(results, 2, "Working")) == [True, True]
    assert lines[0] == "Working: 0%"


def test_quick_work_shows_nothing(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", HANG)
    assert list(progress.with_progress(range(3), 3, "Working")) == [0, 1, 2]
    assert capsys.readouterr().err == ""


def test_ctrl_c_does_not_wait_for_a_task_that_is_under_way():
    has_started, may_end, has_ended = Event(), Event(), Event()

    def work(number):
        if number == 0:
            has_started.wait(HANG)
            raise KeyboardInterrupt
        has_started.set()
        may_end.wait(HANG)
        has_ended.set()

    with pytest.raises(KeyboardInterrupt):
        list(Threads(2).map(work, [0, 1]))
    assert not has_ended.is_set()
    may_end.set()
