"""Show on stderr that work goes on, once it has taken long enough to need that."""

import sys
from collections.abc import Iterable, Iterator
from threading import Event, Thread
from typing import Self

from nearkin.base.errors import tell

_QUIET_SECONDS, _SECONDS_A_LINE, _SECONDS_A_FRAME = 1, 5, 0.25


class Progress:
    """A thread of its own does the showing, so it does not wait for a long step to end."""

    def __init__(self, title: str | None, total: int = 0) -> None:
        """With no title nothing is shown, and with no total no share."""
        self._title, self._total, self.n_done = title, total, 0
        self._finished, self._thread = Event(), Thread(target=self._show, daemon=True)

    def __enter__(self) -> Self:
        if self._title:
            self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._finished.set()
        if self._title:
            self._thread.join()

    def _show(self) -> None:
        if self._finished.wait(_QUIET_SECONDS):
            return
        if sys.stderr is not None and sys.stderr.isatty():
            self._draw_bar()
        else:
            self._write_lines()

    def _draw_bar(self) -> None:
        from tqdm import tqdm

        layout = "{desc}: {percentage:3.0f}%|{bar:30}| {elapsed}" if self._total else "{desc}..."
        with tqdm(desc=self._title, total=self._total, leave=False, bar_format=layout) as bar:
            while not self._finished.wait(_SECONDS_A_FRAME):
                bar.n = self.n_done
                bar.refresh()

    def _write_lines(self) -> None:
        while True:
            share = f": {self.n_done / self._total:.0%}" if self._total else "..."
            tell(f"{self._title}{share}")
            if self._finished.wait(_SECONDS_A_LINE):
                return


def with_progress[R](results: Iterable[R], total: int, title: str | None) -> Iterator[R]:
    with Progress(title, total) as progress:
        for result in results:
            progress.n_done += 1
            yield result
