"""How many candidates to ask for. This decides speed alone, never the answer."""

import math

# What one more candidate costs, in the time to scan one column of a leaf.
_CANDIDATE_COST = 40


class CandidateBudget:
    """Learns from each search. Threads may update it at once, since any value will do.

    More candidates cost time on every query, and spare some requests a search of their own.
    """

    def __init__(self, counted_share: float) -> None:
        self._share = max(counted_share, 0.1)
        self._factor = 1.0
        # The first searches are small, so that little is lost before anything is learned.
        self.trial_size = 1536

    def candidates(self, k: int, shared: bool) -> int:
        """Return at least as many as hold k that count, by three standard deviations.

        A search that is not `shared` among subsets finds only points that count.
        """
        share = self._share if shared else 1
        usual = (k + 2 + 3 * math.sqrt(k * (1 - share))) / share
        return math.ceil(usual * self._factor)

    def learn(self, k: int, n_wanted: int, n_queries: int, n_unproved: int, work: int) -> None:
        """Take note of a search that scanned `work` columns, and left some requests unproved."""
        self.trial_size = min(4 * self.trial_size, 1 << 30)
        on_retries = n_unproved * (2 * work / n_queries + _CANDIDATE_COST * 6 * k)
        on_candidates = n_queries * _CANDIDATE_COST * n_wanted
        if on_retries > on_candidates:
            self._factor = min(2 * self._factor, 32)
        elif on_retries < on_candidates / 8:
            self._factor = max(0.85 * self._factor, 1)
