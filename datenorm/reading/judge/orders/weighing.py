"""Weigh the orders of one family, and turn the odds into a rule."""

import math
from collections.abc import Mapping
from itertools import accumulate

import numpy as np
from msgspec.structs import replace

from datenorm.reading.calendars import WIDER
from datenorm.reading.evidence.counts import DECISIVE, Orders, is_decisive
from datenorm.reading.evidence.samples import KEPT
from datenorm.reading.judge import priors
from datenorm.reading.judge.facts import ColumnFacts, DistinctValues, values_of
from datenorm.reading.judge.odds import Scale, Verdict, probabilities
from datenorm.reading.judge.orders.proof import SWAPPED, Votes, proving, share_of_mix
from datenorm.reading.judge.orders.witnesses import (
    OrderQuestion,
    american_table,
    by_dates,
    language,
    proof,
    proofs_elsewhere,
    spelled_format,
)
from datenorm.reading.judge.rows import order_witnesses
from datenorm.reading.judge.rules import OrderRule
from datenorm.reading.shapes.family import ISO, SLASHES, Family, Form
from datenorm.reading.statuses import Reason

_EARLY_DAYS = 12 / 31  # the share of dates whose day could be a month
_NEAR_DAYS = 3 / 31  # and of those whose day is within one of a given two-digit year


def prior_of(family: Family) -> dict[str, float]:
    return priors.ORDERS.get(family.label) or priors.ORDERS[family.form]


def certain_among(odds: Mapping[str, float], orders: Orders) -> Orders:
    """The fewest of these orders that together are certain, likeliest first."""
    ranked = sorted((order for order in orders if order in odds), key=lambda order: -odds[order])
    held = list(accumulate(odds[order] for order in ranked))
    return tuple(ranked[: 1 + sum(each < held[-1] * priors.CERTAIN for each in held)])


def default_rule(family: Family) -> OrderRule:
    """For a family with no evidence: what its layout alone makes certain."""
    prior = prior_of(family)
    orders = certain_among(prior, tuple(prior))
    return OrderRule(orders, orders if family.form is Form.YEAR_FIRST else tuple(prior))


def _votes_of(values: DistinctValues, family: Family) -> Votes:
    orders = list(values.readings)
    codes = sum(reading.fits.astype(np.intp) << bit for bit, reading in enumerate(values.readings.values()))
    counts = enumerate(np.bincount(codes).tolist())
    votes = Votes({tuple(o for bit, o in enumerate(orders) if code >> bit & 1): n for code, n in counts if code and n})
    if family.form is Form.YEAR_FIRST and votes["YDM",]:  # a 13th month in every year is one fault, not many
        swapped = values.readings["YDM"].fits & ~values.readings["YMD"].fits
        votes["YDM",] = len(set(values.readings["YDM"].day[swapped].tolist()))
    return votes


def _scale(question: OrderQuestion) -> Scale:
    facts, family = question.facts, question.family
    calendar = facts.options.calendar or facts.preference.calendar
    usual = "YMD" if facts.options.calendar in ("roc", "japanese") else facts.preference.order
    if localised := family.is_numeric and usual in question.standing and not question.is_contradicted(usual):
        scale = Scale(dict.fromkeys(question.against, priors.AGAINST_LOCALE) | {str(usual): 1.0}, Reason.LOCALE)
    else:
        scale = Scale({order: prior_of(family).get(order, priors.OTHER_SLIP) for order in question.against})
    scale.weigh(proof(question))
    # Text with a leading year is taken at its word: only its own values can prove otherwise.
    if len(question.standing) == 1 or family.form is Form.YEAR_FIRST or is_decisive(question.votes):
        return scale
    scale.weigh(*spelled_format(question))
    foreign = calendar not in (None, "gregorian") and (localised or facts.options.calendar)
    scale.weigh(
        *(() if foreign else by_dates(question)),
        *(() if localised else (*language(question), *american_table(question), *proofs_elsewhere(question))),
    )
    if scale.doubt > (1 - priors.CERTAIN) ** 2 and not foreign:
        scale.weigh(*order_witnesses(facts, family, question.windows))
    return scale


def half_converted(facts: ColumnFacts, days_of_month: np.ndarray) -> float:
    """A spreadsheet of another country converts the cells that it can read, swapped, and leaves the rest as text.

    Returns the chance of that for cells with these days, as ISO text or as serials, beside the column's slashed ones.
    """
    slashed = facts.evidence.votes(SLASHES)
    if days_of_month.max(initial=0) > 12 or not slashed or any(set(SWAPPED) <= set(orders) for orders in slashed):
        return 0.0
    by_chance = len(np.unique(days_of_month)) * math.log(_EARLY_DAYS) + slashed.total() * math.log(1 - _EARLY_DAYS)
    return probabilities({"converted": math.log(priors.HALF_CONVERTED), "not": by_chance})["converted"] / 2


def _swapped_strays(question: OrderQuestion, leader: str) -> float:
    """`04/07` and `04/11` among days of April prove nothing, but lie in April too if they are of the other order."""
    ours, theirs = question.values.readings[leader], question.values.readings[SWAPPED[leader]]
    months, swapped = (each.year * 12 + each.month for each in (ours, theirs))
    proving = months[ours.fits & ~theirs.fits]
    proven = set(proving.tolist())
    chance = len({month % 12 for month in proven}) / 12
    if len(proving) < DECISIVE or chance >= _EARLY_DAYS:
        return 0.0
    near = {month + step for month in proven for step in (-1, 0, 1)}
    both = ours.fits & theirs.fits
    strays = [
        other for own, other in zip(months[both].tolist(), swapped[both].tolist(), strict=True) if own not in near
    ]
    if len(strays) < 2 or not proven.issuperset(strays):
        return 0.0
    logs = {"mixed": math.log(priors.MIXED) + len(strays) * math.log(_EARLY_DAYS / chance), "not": 0.0}
    return probabilities(logs)["mixed"] / 2


def _strays_across(question: OrderQuestion, leader: str, other: str) -> float:
    """Among days of 2024, `24/01/04` and `24/02/15` lie years apart, but in 2024 too if their year comes first."""
    ours, theirs = question.values.readings[leader], question.values.readings[other]
    if not (read := ours.fits & ours.short).any():
        return 0.0
    year = np.bincount(ours.year[read]).argmax()
    is_near, would_be_near = (np.abs(each.year - year) <= 1 for each in (ours, theirs))
    strays = read & ~is_near
    # A series on the 24th of each month has such values too, but no others.
    has_others = len(set(theirs.year[read & is_near & ~would_be_near].tolist())) >= DECISIVE
    if not has_others or len(set(ours.year[strays].tolist())) < 2 or not (theirs.fits & would_be_near)[strays].all():
        return 0.0
    logs = {"mixed": math.log(priors.MIXED) - np.count_nonzero(strays) * math.log(_NEAR_DAYS), "not": 0.0}
    return probabilities(logs)["mixed"] / 2


def _mixed_shares(question: OrderQuestion, leader: str) -> dict[str, float]:
    """Values that contradict the leader are slips, or rows of another order. If the latter, some open cells are too."""
    cells, shares = Votes(), {}
    for cell_class in question.values.classes:
        cells[cell_class.orders] += question.facts.evidence.classes[cell_class]
    prior = priors.ORDERS[Form.YEAR_FIRST]["YDM"] if question.family.form is Form.YEAR_FIRST else priors.MIXED
    for other in question.against:
        # A value that the leader's swap explains needs no other explanation.
        swap = None if other == SWAPPED.get(leader) else SWAPPED.get(leader)
        votes = Votes({each: n for each, n in question.votes.items() if leader in each or swap not in each})
        if proving(votes, other, leader):
            shares[other] = share_of_mix(votes, cells, leader, other, prior)
    if not shares and SWAPPED.get(leader) in question.against and (share := _swapped_strays(question, leader)):
        shares[SWAPPED[leader]] = share
    across = [order for order in question.against if (order == "YMD") != (leader == "YMD")]
    for other in across if question.family.form is Form.NUMERIC and not shares else ():
        if share := _strays_across(question, leader, other):
            shares[other] = share
    if question.family == ISO and leader == "YMD" and "YDM" in question.against and not shares:
        is_proven, days = question.votes["YMD",], question.values.readings["YMD"].day
        shares["YDM"] = 0.0 if is_proven else half_converted(question.facts, days)
    return shares


def _rule(question: OrderQuestion, verdict: Verdict, shares: dict[str, float]) -> OrderRule:
    odds, leader = verdict.odds, verdict.leader.answer
    orders = certain_among(odds, tuple(odds))
    for fitting in question.votes:  # an order that is unlikely for the column may still be a rival for some cells
        if set(fitting) & set(orders):
            orders += tuple(order for order in certain_among(odds, fitting) if order not in orders)
    if question.family.form is Form.YEAR_FIRST:
        return OrderRule(orders, ("YMD", "YDM") if verdict.winner == "YDM" else ("YMD",), Reason.HALF_CONVERTED.label)
    mixed = [order for order, share in shares.items() if share > 1 - priors.CERTAIN]
    contested = len(orders) > 1 and any(question.against[order] for order in orders)
    alone = [*(() if contested else orders), *([leader, *mixed] if mixed else ())]
    if set(orders) <= set(SWAPPED):  # with the year's place known, a field over 12 proves its own cell
        alone += [order for order in SWAPPED if proving(question.votes, order, SWAPPED[order])]
    if question.family.digits >= 7:  # a four-digit year cannot be mistaken for another field
        alone += question.against
    doubt = Reason.MIXED_ORDERS if mixed or contested else Reason.OPEN_ORDER
    return OrderRule(orders, tuple(dict.fromkeys(alone)), doubt.label)


def judge_order(facts: ColumnFacts, family: Family) -> tuple[OrderRule, Verdict | None]:
    wider = facts.options.calendar if facts.options.calendar in WIDER else None
    samples = {
        each: sample
        for each, sample in facts.families[family].items()
        if (each.orders or wider) and (family.form is not Form.NAMED or len(each.layout.assignments) > 1)
    }
    votes = facts.evidence.votes(family)
    undoubted = family.form is Form.YEAR_FIRST and not votes["YDM",] and SLASHES not in facts.families
    # Where many values fit no order, as `2021-47-3` does, those that fit YDM are no dates either.
    unfit = sum(len(sample.rows) for each, sample in facts.families[family].items() if not each.orders)
    undoubted |= family.form is Form.YEAR_FIRST and unfit > max(1, priors.LOST_SHARE * votes.total())
    if not samples or undoubted:
        return default_rule(family), None
    values = values_of(samples, wider, KEPT if is_decisive(votes) else None)
    if not (votes := _votes_of(values, family)):
        return default_rule(family), None
    question = OrderQuestion(facts, family, values, votes)
    verdict = _scale(question).verdict("order", family.label)
    leader, shares = verdict.leader, _mixed_shares(question, verdict.leader.answer)
    moved = {order: leader.probability * share / len(shares) for order, share in shares.items()}
    moved[leader.answer] = -sum(moved.values())
    rivals = (replace(each, probability=each.probability + moved.get(each.answer, 0)) for each in verdict.rivals)
    verdict = replace(verdict, rivals=tuple(rivals))
    return _rule(question, verdict, shares), verdict
