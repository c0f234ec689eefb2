"""Find the lengths of the pieces that minimize the loss, by Adam (Kingma and Ba, 2015)."""

import math
from typing import NamedTuple

import numpy as np

from nearkin.geometry.gradient import Lesson, Scratch, gradient, new_scratch
from nearkin.neighbors.compiler import kernel


class Schedule(NamedTuple):
    """Rates and pulls are for a whole axis, and then for one piece of it."""

    rates: tuple[float, float] = (1.25, 0.75)  # over the root of the number of steps
    # How hard a logarithm is pulled back to its start, against the loss summed over the rows.
    pulls: tuple[float, float] = (0.25, 2.5)
    momentum: float = 0.7
    averaged_from: float = 0.5  # the result is the mean of the later steps, which are noisy


SCHEDULE = Schedule()


def descend(lesson: Lesson, start: np.ndarray, n_rows: int) -> np.ndarray:
    """Return the lengths (n_axes, n_pieces) learned from `start`."""
    n_axes, n_pieces = start.shape
    state = np.zeros((5, n_axes + 1, n_pieces + 1))
    lengths, slopes = np.zeros((2, *start.shape), np.float32)
    _descend(lesson, start, n_rows, SCHEDULE, new_scratch(lesson), lengths, slopes, state)
    logs = state[-1]
    return start * np.exp(logs[:-1, :-1] + logs[:-1, -1:] + logs[-1, -1])


@kernel
def _descend(
    lesson: Lesson,
    start: np.ndarray,
    n_rows: int,
    schedule: Schedule,
    scratch: Scratch,
    lengths: np.ndarray,
    slopes: np.ndarray,
    state: np.ndarray,
) -> None:
    """Leave the averaged logarithms in the last plane of `state`, which starts at 0.

    A length is its start times three factors: its own, its axis's, in the last column of each
    plane, and one that all share, in the last corner. Only that one is not pulled back.
    """
    logs, pushes, momenta, squares, means = state[0], state[1], state[2], state[3], state[4]
    n_steps, scale = len(lesson.queries), 1.0
    first_averaged = int(n_steps * schedule.averaged_from)
    for step in range(n_steps):
        for axis in range(len(start)):
            for piece in range(lesson.n_pieces[axis]):
                log = logs[axis, piece] + logs[axis, -1] + logs[-1, -1]
                lengths[axis, piece] = start[axis, piece] * math.exp(log)
        error = gradient(lesson, step, lengths, scale, scratch, slopes)
        scale = max(0.8 * scale + 0.2 * error if step else error, 1e-6)

        pushes[-1, -1] = 0
        for axis in range(len(start)):
            pushes[axis, -1] = 2 * schedule.pulls[0] / n_rows * logs[axis, -1]
            for piece in range(lesson.n_pieces[axis]):
                slope = slopes[axis, piece] * lengths[axis, piece]
                pushes[axis, -1] += slope
                pushes[-1, -1] += slope
                if lesson.n_pieces[axis] > 1:
                    pushes[axis, piece] = slope + 2 * schedule.pulls[1] / n_rows * logs[axis, piece]

        warm = (1 - schedule.momentum ** (step + 1)) * math.sqrt(n_steps)
        warm_squares = 1 - 0.99 ** (step + 1)
        for axis in range(len(logs)):
            for piece in range(logs.shape[1]):
                push, rate = pushes[axis, piece], schedule.rates[int(piece < start.shape[1])]
                momenta[axis, piece] += (1 - schedule.momentum) * (push - momenta[axis, piece])
                squares[axis, piece] += 0.01 * (push * push - squares[axis, piece])
                size = math.sqrt(squares[axis, piece] / warm_squares) + 1e-8
                logs[axis, piece] -= rate * momenta[axis, piece] / (warm * size)
                if step >= first_averaged:
                    means[axis, piece] += logs[axis, piece] / (n_steps - first_averaged)
