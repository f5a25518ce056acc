"""Weigh rival explanations: a prior for each, and a factor from each witness."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec import Struct

from datenorm.reading.judge import priors
from datenorm.reading.statuses import Reason

LOST = -700.0  # the log of a factor that removes a rival
Logs = dict[str, float]


class Rival(Struct, frozen=True):
    answer: str
    probability: float
    reason: str | None = None  # the witness that did most against it; None for the leader
    source: str = ""  # the cell, column or file that the witness was


class Verdict(Struct, frozen=True):
    """One question about a column, and its answers, likeliest first."""

    question: str  # `dates`, `order`, `split`, `century`, `calendar`, `numbers`, `months` or `period`
    subject: str  # the cells that it is about
    rivals: tuple[Rival, ...]

    @property
    def odds(self) -> dict[str, float]:
        return {rival.answer: rival.probability for rival in self.rivals}

    @property
    def leader(self) -> Rival:
        return self.rivals[0]

    def rounded(self) -> Verdict:
        rivals = (
            Rival(each.answer, float(f"{each.probability:.6g}"), each.reason, each.source) for each in self.rivals
        )
        return Verdict(self.question, self.subject, tuple(rivals))

    @property
    def winner(self) -> str | None:
        return self.leader.answer if self.leader.probability >= priors.CERTAIN else None


def log_sum(logs: Iterable[float]) -> float:
    logs = list(logs)
    most = max(logs)
    return most + math.log(sum(math.exp(each - most) for each in logs))


def log_beta(first: int, second: int) -> float:
    """The log of the chance of one sequence with these counts of two outcomes, at a rate that is not known."""
    return math.lgamma(first + 1) + math.lgamma(second + 1) - math.lgamma(first + second + 2)


def probabilities(logs: Mapping[str, float]) -> dict[str, float]:
    total = log_sum(logs.values())
    return {answer: math.exp(each - total) for answer, each in logs.items()}


class Witness(NamedTuple):
    reason: Reason
    logs: Logs  # of its factor for each rival. One that is left out gets the least of them
    source: Mapping[str, str] | str = ""  # the cell, column or file; perhaps one for each rival


class Scale:
    def __init__(self, prior: Mapping[str, float], reason: Reason = Reason.CONVENTION) -> None:
        self.logs = dict.fromkeys(prior, 0.0)
        self._witnesses: list[Witness] = []
        self.weigh(Witness(reason, {answer: math.log(chance) for answer, chance in prior.items()}))

    def weigh(self, *witnesses: Witness) -> None:
        for witness in (each for each in witnesses if each.logs):
            least = min(witness.logs.values())
            logs = {answer: witness.logs.get(answer, least) for answer in self.logs}
            self.logs = {answer: log + logs[answer] for answer, log in self.logs.items()}
            self._witnesses.append(witness._replace(logs=logs))

    @property
    def doubt(self) -> float:
        """The chance that the leader is wrong."""
        return 1 - max(probabilities(self.logs).values())

    def verdict(self, question: str, subject: str = "") -> Verdict:
        odds = probabilities(self.logs)
        leader, *others = sorted(odds, key=lambda answer: -self.logs[answer])
        rivals = [Rival(leader, odds[leader])]
        for answer in others:
            reason, _, source = max(self._witnesses, key=lambda witness: witness.logs[leader] - witness.logs[answer])
            named = source if isinstance(source, str) else source.get(answer, "")
            rivals.append(Rival(answer, odds[answer], reason.label, named))
        return Verdict(question, subject, tuple(rivals))
