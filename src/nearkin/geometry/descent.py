"""Find the lengths of the pieces that minimize the loss, by Adam (Kingma and Ba, 2015)."""

import math
from typing import NamedTuple

import numpy as np

from nearkin.geometry.gradient import Batches, Scratch, gradient, new_scratch
from nearkin.neighbors.compiler import helper, kernel

_BETA_1, _BETA_2 = 0.7, 0.99
# L2 penalties, against the loss summed over the rows. A light one for whole axes lets the few
# useful columns of a wide table stand out.
_AXIS_PENALTY, _PIECE_PENALTY = 0.25, 2.5
_AXES_A_CALL = 20_000  # times steps. Ctrl-C has to wait for a call to return.


class Adam(NamedTuple):
    """Parameters, which start at 0, and the optimizer's state. All have one shape."""

    parameters: np.ndarray
    gradients: np.ndarray
    first_moments: np.ndarray
    second_moments: np.ndarray


class State(NamedTuple):
    """A piece's length is its start times exp(its axis's parameter + its own)."""

    by_axis: Adam  # (n_axes, 1)
    by_piece: Adam  # (n_axes, n_pieces)
    lengths: np.ndarray  # (n_axes, n_pieces) float32
    length_gradients: np.ndarray  # likewise


def descend(batches: Batches, start: np.ndarray, n_rows: int) -> np.ndarray:
    """Return the lengths (n_axes, n_pieces) learned from `start`."""
    state = State(
        by_axis=Adam(*np.zeros((4, len(start), 1))),
        by_piece=Adam(*np.zeros((4, *start.shape))),
        lengths=np.zeros(start.shape, np.float32),
        length_gradients=np.zeros(start.shape, np.float32),
    )
    scratch, variance, n_steps = new_scratch(batches), 1.0, len(batches.queries)
    at_once = max(_AXES_A_CALL // len(start), 1)
    for first in range(0, n_steps, at_once):
        steps = first, min(first + at_once, n_steps)
        variance = _descend(batches, steps, start, n_rows, variance, scratch, state)
    return start * np.exp(state.by_axis.parameters + state.by_piece.parameters)


@kernel
def _descend(
    batches: Batches,
    steps: tuple[int, int],
    start: np.ndarray,
    n_rows: int,
    variance: float,
    scratch: Scratch,
    state: State,
) -> float:
    """Take a range of steps, leave the parameters in `state`, and return the errors' `variance`.

    The loop is compiled because a step is so short that NumPy's overhead would rival it.
    """
    by_axis, by_piece, lengths, length_gradients = state
    learning_rate = 1 / math.sqrt(len(batches.queries))
    for step in range(steps[0], steps[1]):
        for axis in range(len(start)):
            for piece in range(batches.n_pieces[axis]):
                exponent = by_axis.parameters[axis, 0] + by_piece.parameters[axis, piece]
                lengths[axis, piece] = start[axis, piece] * math.exp(exponent)

        error = gradient(batches, step, lengths, variance, scratch, length_gradients)
        # Errors count against their running mean, or the penalty would swamp small ones.
        variance = error if step == 0 else 0.8 * variance + 0.2 * error
        variance = max(variance, 1e-6)

        for axis in range(len(start)):
            by_axis.gradients[axis, 0] = 0
            for piece in range(batches.n_pieces[axis]):
                log_gradient = length_gradients[axis, piece] * lengths[axis, piece]
                by_axis.gradients[axis, 0] += log_gradient
                if batches.n_pieces[axis] > 1:  # An only piece is its axis.
                    by_piece.gradients[axis, piece] = log_gradient
        _update(by_axis, step, learning_rate, _AXIS_PENALTY / n_rows)
        _update(by_piece, step, learning_rate, _PIECE_PENALTY / n_rows)
    return variance


@helper
def _update(adam: Adam, step: int, learning_rate: float, penalty: float) -> None:
    """Move the parameters one step down their gradients, with the L2 penalty's added."""
    parameters, gradients, first, second = adam
    first_bias, second_bias = 1 - _BETA_1 ** (step + 1), 1 - _BETA_2 ** (step + 1)
    for at in np.ndindex(parameters.shape):
        penalized = gradients[at] + 2 * penalty * parameters[at]
        first[at] = _BETA_1 * first[at] + (1 - _BETA_1) * penalized
        second[at] = _BETA_2 * second[at] + (1 - _BETA_2) * penalized**2
        size = math.sqrt(second[at] / second_bias) + 1e-8
        parameters[at] -= learning_rate * first[at] / first_bias / size
