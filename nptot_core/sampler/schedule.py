"""When a chain moves topics, when it starts to average, and when it stops."""

from dataclasses import dataclass
from math import ceil

import numpy as np

SWEEPS_A_STEP = 6  # between updates of everything but the words
SWEEPS_A_MOVE = 12

_MOST_MERGE_PASSES = 4
_BURN_IN_PART = 0.6  # of an exact number of sweeps
_MOVING_PART = 0.75  # of such a burn-in
_FEWEST_MOVING = 48
_PLATEAU_GAIN = 1e-4  # nats a token a sweep
_MOST_WORD_SAMPLES, _MOST_FULL_SAMPLES = 48, 8


@dataclass(frozen=True)
class Budget:
    """Sweeps, for a chain that stops by itself."""

    most_moving: int
    after_moves: int  # before the first sample
    plateau_window: int
    most_burn_in: int
    sampling: int
    typical: int  # in all; only for reporting progress


FROM_NOTHING = Budget(
    most_moving=240, after_moves=12, plateau_window=30, most_burn_in=1000, sampling=132, typical=400
)
FROM_MEANING = Budget(
    most_moving=96, after_moves=12, plateau_window=18, most_burn_in=1000, sampling=96, typical=210
)
FROM_A_PARENT = Budget(
    most_moving=24, after_moves=6, plateau_window=6, most_burn_in=200, sampling=18, typical=54
)


@dataclass
class Schedule:
    """Moves run to `moving`, the burn-in to `burn_in`, and samples to `end`, which is 0 until it is known."""

    budget: Budget
    moving: int
    burn_in: int = 0
    end: int = 0
    quiet_moves: int = 0
    converged: bool = False
    passes_left: int = 0  # of the try of merges and splits that is under way
    n_moves: int = 0  # that it has made

    @classmethod
    def plan(cls, sweeps: int | None, budget: Budget, has_moves: bool) -> "Schedule":
        if sweeps is None:
            return cls(budget, moving=budget.most_moving * has_moves)
        burn_in = int(_BURN_IN_PART * sweeps) // SWEEPS_A_STEP * SWEEPS_A_STEP
        return cls(budget, min(int(_MOVING_PART * burn_in), budget.most_moving) * has_moves, burn_in, sweeps)

    def plan_moves(self, sweep: int) -> None:
        if sweep <= self.moving and sweep % SWEEPS_A_MOVE == 0:
            self.passes_left, self.n_moves = _MOST_MERGE_PASSES + 1, 0

    def tries_made(self, sweep: int) -> int:
        """Of splits and merges, this sweep's included."""
        return sweep // SWEEPS_A_MOVE

    def note_merges(self, n_merges: int, are_many: bool) -> None:
        self.n_moves += n_merges
        self.passes_left = self.passes_left - 1 if are_many else 1

    def note_splits(self, sweep: int, n_splits: int, n_topics: int) -> None:
        """They end a try. Moves end once two tries in a row have changed next to nothing."""
        self.passes_left = 0
        self.quiet_moves = self.quiet_moves + 1 if self.n_moves + n_splits <= n_topics // 50 else 0
        if self.quiet_moves >= 2 and sweep >= _FEWEST_MOVING:
            self.moving = sweep

    def note_likelihoods(self, sweep: int, likelihoods: list[float]) -> None:
        """End the burn-in once the training likelihood, given for each step so far, has levelled off."""
        window = self.budget.plateau_window // SWEEPS_A_STEP
        if len(likelihoods) >= 2 * window and sweep >= self.moving + self.budget.after_moves:
            gain = np.mean(likelihoods[-window:]) - np.mean(likelihoods[-2 * window : -window])
            self.converged |= bool(gain < _PLATEAU_GAIN * self.budget.plateau_window)
        if not self.end and (self.converged or sweep >= self.budget.most_burn_in):
            self.burn_in, self.end = sweep, sweep + self.budget.sampling

    def is_sampling(self, sweep: int) -> bool:
        return bool(self.end) and sweep > self.burn_in

    def samples_at(self, sweep: int) -> tuple[bool, bool]:
        """Whether to add this step's words to the averages, and whether its documents and curves too."""
        if not self.is_sampling(sweep):
            return False, False
        n_steps, steps_left = (ceil((self.end - since) / SWEEPS_A_STEP) for since in (self.burn_in, sweep))
        of_words, of_all = (ceil(n_steps / most) for most in (_MOST_WORD_SAMPLES, _MOST_FULL_SAMPLES))
        return steps_left % of_words == 0, steps_left % of_all == 0

    def fraction_done(self, sweep: int) -> float:
        """Exact once the end is known. Before, it stays below where it will then be, so it never falls."""
        if self.end:
            return sweep / self.end
        return sweep / max(self.budget.typical, sweep + self.budget.sampling + self.budget.plateau_window)
