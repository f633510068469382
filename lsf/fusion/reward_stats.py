"""A behaviour's reward statistics (Eqs. 1 to 3)."""

import math
from dataclasses import dataclass

from lsf.fusion.settings import Selection


@dataclass
class RewardStats:
    mean: float = 0.0
    mean_square: float = 0.0
    largest_deviation: float = 0.0
    peak: float = 0.0
    """The best R lately: it sinks towards the mean as episodes pass."""
    episodes: int = 0
    to_beat: float | None = None
    """Its parent's mean, or else the best R of its own first turn."""

    @property
    def deviation(self) -> float:
        return math.sqrt(max(self.mean_square - self.mean**2, 0.0))

    def observe(self, scores: list[float], forgetting: float) -> None:
        mean, square, variance = self.mean, self.mean_square, self.largest_deviation**2
        peak = self.peak if self.episodes else scores[0]
        for score in scores:
            mean += forgetting * (score - mean)
            square += forgetting * (score * score - square)
            variance = max(variance, square - mean * mean)
            peak = score if score > peak else peak + forgetting * (score - peak) / 4
        self.mean, self.mean_square, self.peak = mean, square, peak
        self.largest_deviation = math.sqrt(variance)
        self.episodes += len(scores)
        if self.to_beat is None:
            self.to_beat = max(scores)

    def bound(self, optimism: float) -> float:
        """Returns R_UCB, capped at the recent best R, since rare failures widen σ̄ too."""
        bound = self.mean + optimism * self.deviation
        return min(bound, self.peak) if self.episodes else bound

    def trained_enough(self, selection: Selection) -> bool:
        """True once R has both settled and improved. A behaviour that always fails is settled too."""
        return (
            self.episodes >= selection.trained_after
            and self.deviation < selection.trained_share * self.largest_deviation
            and self.to_beat is not None
            and self.mean > self.to_beat
        )

    def for_child(self) -> RewardStats:
        square = self.mean**2 + self.largest_deviation**2
        return RewardStats(self.mean, square, self.largest_deviation, to_beat=self.mean)
