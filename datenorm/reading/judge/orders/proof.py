"""What values prove by themselves: a field over 12 is no month, and one over 31 no day."""

import math
from collections import Counter
from collections.abc import Mapping

from datenorm.reading.evidence.counts import Orders, Proofs
from datenorm.reading.evidence.samples import KEPT
from datenorm.reading.judge import priors
from datenorm.reading.judge.odds import Logs, log_beta, probabilities

Votes = Counter[Orders]  # how many values fit just each set of orders
SWAPPED = {"DMY": "MDY", "MDY": "DMY"}
_USUAL = ("DMY", "MDY", "YMD")


def votes_in(proofs: Mapping[str, int]) -> Votes:
    return Counter({tuple(fitting.split()): count for fitting, count in proofs.items()})


def proving(votes: Votes, order: str, against: str = "") -> int:
    """The values that fit one order and not the other."""
    return sum(count for fitting, count in votes.items() if order in fitting and against not in fitting)


def slip(order: str, fitting: Orders) -> float:
    """The chance that a value of this order is mistyped into one that fits those."""
    return priors.SWAPPING_SLIP if SWAPPED.get(order) in fitting else priors.OTHER_SLIP


def proof_logs(votes: Votes, orders: Orders) -> Logs:
    return {
        order: sum(count * math.log(slip(order, fitting)) for fitting, count in votes.items() if order not in fitting)
        for order in orders
    }


def share_of_mix(votes: Votes, cells: Votes, order: str, other: str, prior: float) -> float:
    """The chance that a cell which fits both orders has the other, given the values and the cells that prove each."""
    # Where no value proves the order against its swap, those that fit both are what speaks for it.
    against = other if other == SWAPPED.get(order) and proving(votes, order, other) else ""
    many, many_cells = proving(votes, order, against), proving(cells, order, against)
    few, few_cells = proving(votes, other, order), proving(cells, other, order)
    many = many_cells if many >= KEPT else many  # past that, distinct values are not counted
    logs = {"mixed": math.log(prior) + log_beta(many, few), "slips": few * math.log(slip(order, (other,)))}
    rate = max((few + 1) / (many + few + 2), few_cells / max(many_cells + few_cells, 1))
    return probabilities(logs)["mixed"] * min(0.5, rate * priors.CLUSTERING)


def is_one_sided(votes: Votes) -> bool:
    """Whether the values agree on DMY or on MDY, apart from typos."""
    rarer, commoner = sorted(SWAPPED, key=lambda order: proving(votes, order, SWAPPED[order]))
    if not proving(votes, rarer, commoner):
        return True
    return share_of_mix(votes, votes, commoner, rarer, priors.MIXED) < 1 - priors.CERTAIN


def proven_order(votes: Votes) -> str | None:
    odds = probabilities(proof_logs(votes, _USUAL))
    order = max(odds, key=odds.__getitem__)
    return order if odds[order] >= priors.CERTAIN and is_one_sided(votes) else None


def conclusions(proofs: Proofs) -> list[object]:
    """The rounded odds of each order under shared proofs. More files that prove the same leave it unchanged."""
    votes = {family: votes_in(listed) for family, listed in sorted(proofs.items())}
    odds = {family: probabilities(proof_logs(each, _USUAL)) for family, each in votes.items() if is_one_sided(each)}
    return [[family, *(round(each[order], 2) for order in _USUAL)] for family, each in odds.items()]
