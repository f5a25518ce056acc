"""The witnesses to an order. Each gives the log of a factor for the orders that proof has left standing."""

import functools
import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from datenorm.reading.calendars import ANY_WEEKDAY, gregorian_days
from datenorm.reading.evidence.countries import Country
from datenorm.reading.evidence.counts import DECISIVE, Orders, merge_proofs
from datenorm.reading.evidence.samples import KEPT
from datenorm.reading.judge import priors
from datenorm.reading.judge.facts import ColumnFacts, DistinctValues, Written
from datenorm.reading.judge.likelihood import dates_log, months_log, same_days_log, short_year_logs, year_logs
from datenorm.reading.judge.odds import LOST, Logs, Witness, log_sum, probabilities
from datenorm.reading.judge.orders.proof import SWAPPED, Votes, is_one_sided, proof_logs, votes_in
from datenorm.reading.judge.years.centuries import likeliest_window, wrong_weekdays
from datenorm.reading.shapes.family import DOTS, Family, Form
from datenorm.reading.statuses import Reason

_DATE_IN_PATH = re.compile(r"(?<!\d)((?:19|20)\d\d)(?:\D{1,7}(\d\d?)\D{1,5}(\d\d?)(?!\d)|(\d\d)(\d\d))")
_WEEK = 7


class Dated(NamedTuple):
    """The values that fit every standing order, as one of them reads them."""

    reading: Written
    years: np.ndarray
    days: np.ndarray
    exist: np.ndarray


class OrderQuestion(Struct, dict=True):
    """The distinct values of one family, and what they leave open."""

    facts: ColumnFacts
    family: Family
    values: DistinctValues
    votes: Votes

    @functools.cached_property
    def against(self) -> dict[str, int]:
        """For each order that some value fits, the values that do not."""
        year_first = self.family.form is Form.YEAR_FIRST  # then a lone `2021-13-01` is a slip, and no proof of YDM
        orders = [order for order in self.values.readings if year_first or any(order in each for each in self.votes)]
        return {order: sum(count for fitting, count in self.votes.items() if order not in fitting) for order in orders}

    @functools.cached_property
    def standing(self) -> Orders:
        """The orders that few enough values contradict. Year-first layouts keep all, and the prior decides."""
        least, total = min(self.against.values()), self.votes.total()
        allowed = min(max(DECISIVE - 1, priors.LOST_SHARE * total), total / 2, KEPT - 1)
        allowed = total if self.family.form is Form.YEAR_FIRST else allowed
        return tuple(order for order, against in self.against.items() if against - least <= allowed)

    @functools.cached_property
    def common(self) -> np.ndarray:
        return np.flatnonzero(np.all([self.values.readings[order].fits for order in self.standing], axis=0))

    @functools.cached_property
    def windows(self) -> dict[str, int]:
        return {order: likeliest_window(self.facts, self.values.readings[order]) for order in self.standing}

    @functools.cached_property
    def dated(self) -> dict[str, Dated]:
        found = {}
        for order in self.standing:
            reading = self.values.readings[order].take(self.common)
            years = reading.full_years(self.windows[order])
            found[order] = Dated(reading, years, *reading.days(order, years))
        return found

    def is_contradicted(self, order: str) -> bool:
        return self.against[order] > min(self.against.values())

    def unless_contradicted(self, logs: Logs) -> Logs:
        """A witness from outside the column never speaks for an order against the column's own proof."""
        ceiling = max(logs.get(order, 0.0) for order in self.standing if not self.is_contradicted(order))
        return {order: min(logs.get(order, 0.0), ceiling) for order in self.standing}


def proof(question: OrderQuestion) -> Witness:
    logs, readings = proof_logs(question.votes, tuple(question.against)), question.values.readings
    fitting = np.any([reading.fits for reading in readings.values()], axis=0)
    contradicted = (order for order, against in question.against.items() if against)
    cells = {order: question.values.text(int((fitting & ~readings[order].fits).argmax())) for order in contradicted}
    return Witness(
        Reason.COLUMN, {order: log + LOST * (order not in question.standing) for order, log in logs.items()}, cells
    )


def spelled_format(question: OrderQuestion) -> Iterator[Witness]:
    if (spelled := question.facts.header.format) in question.standing:
        logs = {order: math.log(priors.AGAINST_FORMAT) * (order != spelled) for order in question.standing}
        yield Witness(Reason.HEADER, question.unless_contradicted(logs), question.facts.context.header)


def language(question: OrderQuestion) -> Iterator[Witness]:
    in_cells = any(layout.script == "cjk" for layout, _ in question.values.classes)
    if question.family.form is Form.NUMERIC and (usual := "YMD" if in_cells else question.facts.header.order):
        logs = question.unless_contradicted({order: math.log(each) for order, each in priors.LANGUAGES[usual].items()})
        yield (
            Witness(Reason.CONVENTION, logs)
            if in_cells
            else Witness(Reason.HEADER, logs, question.facts.context.header)
        )


def american_table(question: OrderQuestion) -> Iterator[Witness]:
    """Dots are day first by convention, which holds less in a table of dollars or of American places."""
    if question.family == DOTS and (column := question.facts.countries.get(Country.AMERICAN)):
        logs = {order: math.log(priors.AMERICAN_DOTS) * (order == "MDY") for order in question.standing}
        yield Witness(Reason.ROW, question.unless_contradicted(logs), column)


def _is_sorted_as_text(question: OrderQuestion) -> bool:
    order = question.standing[0]
    by_letter = dict(zip("YMD", question.dated[order].reading, strict=False))
    # The names of months are not kept, so only what stands before one can be checked.
    letters = order.partition("M")[0] if question.family.form is Form.NAMED else order
    padded = list(zip(*(by_letter[letter][: 4 * KEPT].tolist() for letter in letters), strict=True))
    unpadded = [tuple(map(str, fields)) for fields in padded]
    return any(rows in (sorted(rows), sorted(rows, reverse=True)) for rows in (padded, unpadded))


def _far_years_log(question: OrderQuestion, order: str) -> float:
    """`45/03/21` proves little for a leading year, if 1945 lies far from the column's other years."""
    readings, years = question.values.readings, question.dated[order].years
    others = [readings[each].fits for each in question.standing if (each[0] == "Y") != (order[0] == "Y")]
    if not others:
        return 0.0
    own = readings[order].fits & readings[order].short & ~np.any(others, axis=0)
    proving = readings[order].full_years(question.windows[order])[own]
    return -float(np.log1p(np.maximum(np.maximum(years.min() - proving, proving - years.max()), 0)).sum())


def _regularity(question: OrderQuestion) -> Witness:
    now, lean, as_text = question.facts.now, question.facts.header.lean, _is_sorted_as_text(question)
    exist, logs = np.all([each.exist for each in question.dated.values()], axis=0), {}
    for order, (reading, years, days, exists) in question.dated.items():
        log = np.count_nonzero(~exists) * math.log(priors.NO_SUCH_DAY) + year_logs(years.max(), now, lean)
        if reading.short.any():
            log += short_year_logs(years[reading.short].min(), now, lean) + _far_years_log(question, order)
        if exist.any():
            if "D" in order:
                log += log_sum([dates_log(days[exist], as_text), same_days_log(days[exist], as_text)])
            else:
                log += months_log((years * 12 + reading.month)[exist], as_text)
        logs[order] = float(log)
    return Witness(Reason.REGULARITY, logs)


def _weekdays(question: OrderQuestion) -> Witness:
    weekdays, logs = question.values.weekdays[question.common], {}
    for order, (reading, years, *_) in question.dated.items() if (weekdays != ANY_WEEKDAY).any() else ():
        centuries = years + np.array([[-100], [0], [100]]) * reading.short
        # Another century costs as much as one wrong weekday.
        wrong = wrong_weekdays(reading, weekdays, centuries).sum(axis=1) + np.array([1, 0, 1])
        logs[order] = int(wrong.min()) * math.log(priors.WRONG_WEEKDAY)
    return Witness(Reason.WEEKDAY, logs)


def _path(question: OrderQuestion) -> Witness:
    path = question.facts.context.path
    found = [[int(number) for number in match if number] for match in _DATE_IN_PATH.findall(path)]
    named, exist = gregorian_days(*np.array(found, np.uint16).reshape(-1, 3).T)
    logs = {}
    for order, dated in question.dated.items() if exist.any() else ():
        near = np.abs(dated.days[:, None] - named[exist]).min(axis=1) <= _WEEK
        logs[order] = math.log(priors.NEAR_PATH) * bool(near.mean() > 0.5)
    return Witness(Reason.PATH, question.unless_contradicted(logs), path.rpartition("/")[2])


def by_dates(question: OrderQuestion) -> list[Witness]:
    """What the dates look like under each order."""
    return [_regularity(question), _weekdays(question), _path(question)] if len(question.common) else []


def _lent(question: OrderQuestion, votes: Votes, differs: float) -> Logs:
    votes = Counter({fitting: count for fitting, count in votes.items() if set(fitting) & set(question.standing)})
    if not votes or not is_one_sided(votes):
        return {}
    theirs = probabilities(proof_logs(votes, question.standing))
    return question.unless_contradicted({order: math.log(differs + chance) for order, chance in theirs.items()})


def proofs_elsewhere(question: OrderQuestion) -> Iterator[Witness]:
    """What the column's other layouts, the file's other columns and the dataset's other files prove."""
    facts, family = question.facts, question.family
    # Dots are day first in places where slashes are not, so they neither lend nor borrow.
    others = [each for each in facts.families if each.is_numeric and each not in (family, DOTS)]
    if others and family.is_numeric and family != DOTS:
        # Where the year stands is a matter of the layout, so only day against month is lent.
        unswapped, votes = tuple(order for order in question.standing if order not in SWAPPED), Votes()
        for fitting, count in sum(map(facts.evidence.votes, others), Votes()).items():
            votes[(*fitting, *unswapped)] += count * any(order in SWAPPED for order in fitting)
        differs = priors.OTHER_LAYOUT + priors.FEW_OF_LAYOUT / max(votes.total(), 1)
        yield Witness(Reason.OTHER_LAYOUT, _lent(question, +votes, differs))
    label, context = family.label, facts.context
    if neighbours := {name: proofs for name, proofs in context.neighbours.items() if label in proofs}:

        def doubt_left(name: str) -> float:
            return min(proof_logs(votes_in(neighbours[name][label]), question.standing).values())

        votes = votes_in(merge_proofs(neighbours.values())[label])
        yield Witness(Reason.OTHER_COLUMN, _lent(question, votes, priors.OTHER_COLUMN), min(neighbours, key=doubt_left))
    if label in context.dataset:
        logs = _lent(question, votes_in(context.dataset[label]), priors.OTHER_FILE)
        yield Witness(Reason.DATASET, logs, context.dataset_source)
