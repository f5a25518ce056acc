"""Decide whether a column is a date column. The rival is that it holds amounts, ids, versions or other look-alikes."""

import math
from collections import Counter
from typing import NamedTuple

from datenorm.reading.evidence.counts import Evidence
from datenorm.reading.evidence.headers import Role, read_header
from datenorm.reading.judge import lookalikes, priors
from datenorm.reading.judge.decide import dates_of, facts_of
from datenorm.reading.judge.facts import ColumnFacts, Context, Dates
from datenorm.reading.judge.numbers import NOT_DATES, SELF_EVIDENT, Numbers
from datenorm.reading.judge.odds import Rival, Verdict
from datenorm.reading.judge.orders.proof import proven_order
from datenorm.reading.judge.plan import Plan
from datenorm.reading.judge.rules import OPEN_ORIGIN
from datenorm.reading.options import Options
from datenorm.reading.periods import IN_A_YEAR, Grain
from datenorm.reading.shapes.family import Form
from datenorm.reading.shapes.layouts import Lookalike
from datenorm.reading.statuses import Reason

_SAMPLE_SHARE = 1 / 12  # where half the cells are dates, about one sample in a million has fewer than this
_EPOCH_LENGTHS = (10, 13, 16, 19)
IMPLAUSIBLE_YEARS = "its values could be dates, but many of their years are implausible"
_WANTS = {
    Reason.SPAN: "its values are ranges or approximate dates, which are read with `spans`",
    Reason.NO_REFERENCE: "its values are relative dates, which are read with `reference` or `reference_column`",
    Reason.NO_YEAR: "its values have no year, which `reference` or `reference_column` would give",
}
_NAME_SAYS_NO = "its values could be dates, but its name suggests otherwise"


class Qualification(NamedTuple):
    found: str | None = None  # `values` or `header`, by what did most; None if it is no date column
    why: str | None = None  # for a near miss: why it was not taken as a date column
    verdict: Verdict | None = None
    origins: tuple[str, ...] = ()  # those that its numbers may count from, if that is the doubt
    wants: Reason | None = None  # why many of its cells are refused, if an option would have them read


def _exp(log: float) -> float:
    return math.exp(min(log, 700))


def _odds_of_periods(dates: Dates, grain: Grain, worded: bool, lookalike: Lookalike, now: int) -> float:
    """The odds against periods. `2021-01` to `2021-40` may be invoices, so only values like `2021-W40` lower them."""
    numbers = dates.reading.month
    valid = lookalikes.plausible(dates, now) & (numbers >= 1) & (numbers <= IN_A_YEAR.get(grain, 99))
    odds, chance, built_from_dates = priors.LOOKALIKES[lookalike]
    return (
        odds * chance ** ((valid.sum() - 1) * worded) + built_from_dates if valid.mean() > priors.AGREEING else math.inf
    )


def _odds_of_written(facts: ColumnFacts, plan: Plan, lookalike: Lookalike, role: Role) -> float:
    """The odds against dates, for cells that have a date's fields."""
    classes = [
        each for each in plan.classes if each.layout.lookalike is lookalike and each.layout.family.form is not Form.YEAR
    ]
    if (dates := dates_of(facts, plan, classes)) is None:
        return priors.HEADERS[role] if any(each.layout.unit for each in classes) else math.inf
    layout = max(classes, key=plan.classes.__getitem__).layout
    if (grains := plan.grains(layout)) and grains != (Grain.MONTH,):
        worded = layout.grains[0] is not Grain.MONTH
        role = Role.OTHER if facts.header.clock else role  # `2H30`
        return priors.HEADERS[role] * _odds_of_periods(dates, grains[0], worded, lookalike, facts.now)
    leading = dates.reading["YMD".index(dates.order[0])]
    is_clock = role is Role.TIME and facts.header.clock and lookalike is Lookalike.TRIPLE and leading.max() <= 24
    odds, _, built_from_dates = priors.LOOKALIKES[lookalike]
    # Where many cells are no dates, or need another order, the others may be valid by chance.
    orders = {order for each in classes for order in each.orders} or {dates.order}
    fitting = (sum(plan.classes[each] for each in classes if order in each.orders) for order in orders)
    misfits = facts.evidence.filled - plan.dates + sum(plan.dated.get(each, 0) for each in classes) - max(fitting)
    support = lookalikes.dates_log(dates, lookalike, facts.now)
    dashed = lookalike is Lookalike.TRIPLE and all(each.layout.family.separator == "-" for each in classes)
    if misfits > (1 - priors.AGREEING) * facts.evidence.filled or (
        dashed and lookalikes.could_be_sort_codes(dates, plan.dates)
    ):
        support = min(support, 0)
    return priors.HEADERS[Role.OTHER if is_clock else role] * (odds * _exp(-support) + built_from_dates)


def _doubt_about_plain(facts: ColumnFacts, plan: Plan) -> str | None:
    """Even `1/03/2023` may be an invoice's number, and `02.09.5100` an account's."""
    if facts.header.notes and 2 * sum(cells for (layout, _), cells in plan.dated.items() if layout.drops) > plan.dates:
        return _NAME_SAYS_NO
    numeric = all(layout.family.separator and not (layout.clock or layout.named_month) for layout, _ in plan.dated)
    if not numeric or facts.header.role is Role.DATE:
        return None
    if facts.header.number:
        return _NAME_SAYS_NO
    dates = dates_of(facts, plan, list(plan.dated))
    if dates is None:
        return None
    if facts.header.role is Role.OTHER and lookalikes.counts_from_one(dates):
        return _NAME_SAYS_NO
    odd = lookalikes.plausible(dates, facts.now).mean() < 1 - priors.NEAR_SHARE or lookalikes.counts_in_tens(dates)
    return IMPLAUSIBLE_YEARS if odd else None


def _odds_of_counted(numbers: Numbers, digits: int, role: Role) -> float:
    """The odds against dates, for serials and epochs. A `time` header is ignored for short ones, often durations."""
    role = Role.NOTHING if role is Role.TIME and digits < 9 else role
    return priors.NOT_DATES[role] * _exp(-numbers.support)


def _verdict(odds: float, neutral: float, header: str) -> Verdict:
    chance = 1 / (1 + odds)
    by_header = (neutral < 1 - priors.CERTAIN) != (chance >= priors.CERTAIN) and header
    witness = (Reason.HEADER.label, header) if by_header else (Reason.REGULARITY.label, "")
    first, second = sorted([("dates", chance), (NOT_DATES, 1 - chance)], key=lambda rival: -rival[1])
    return Verdict("dates", "", (Rival(*first), Rival(*second, *witness)))


def _role(facts: ColumnFacts, plan: Plan) -> Role:
    """The header's role. `week` names a date if the cells are like `2021-W10`, and otherwise a count."""
    header = facts.header
    if header.grain and any(plan.grains(layout) for layout, _ in plan.dated):
        return Role.DATE
    return Role.OTHER if header.fiscal or (header.grain and header.role is not Role.DATE) else header.role


def _wanted(plan: Plan, filled: int, role: Role) -> Reason | None:
    """The refusal that an option would lift, if the column would then hold dates."""
    refused = Counter[Reason]()
    for (layout, orders), cells in plan.classes.items():
        if (reason := plan.choose(layout, orders, orders).reason) in _WANTS and (
            role is Role.DATE or not layout.lookalike
        ):
            refused[reason] += cells
    enough = (
        refused.total() > filled * priors.NEAR_SHARE
        and refused.total() + sum(plan.dated.values()) > filled * priors.DATE_SHARE
    )
    return refused.most_common(1)[0][0] if enough else None


def qualify(evidence: Evidence, plan: Plan, context: Context) -> Qualification:
    facts = facts_of(evidence, plan.options, context)
    filled, dates, role = evidence.filled, plan.dates + evidence.half_converted, _role(facts, plan)
    written = Counter[Lookalike | None]({None: evidence.half_converted})
    for (layout, _), cells in plan.telling.items():
        written[layout.lookalike] += cells * (layout.family.form is not Form.YEAR)
    if dates <= filled * priors.DATE_SHARE:
        if wants := _wanted(plan, filled, role):
            return Qualification(why=_WANTS[wants], wants=wants)
        near = written[None] >= filled * priors.NEAR_SHARE > 0 or (dates and role is Role.DATE)
        return Qualification(why=f"only {dates:,} of its {filled:,} non-empty cells are dates" if near else None)
    plain = sum(cells for (layout, _), cells in plan.dated.items() if not layout.digits)
    if facts.header.keyed and plain and (evidence.numbers or plain < filled * (1 - priors.OTHER_SLIP)):
        return Qualification(why=f"{plain:,} of its {filled:,} values are dates, and the others may be anything")
    if written[None] > filled * priors.NEAR_SHARE:
        doubt = _doubt_about_plain(facts, plan)
        return Qualification(None if doubt else "values", doubt)
    digits, numbers = max(plan.counted.items(), key=lambda item: item[1].cells, default=(0, None))
    lookalike = max((each for each in written if each), key=written.__getitem__, default=None)
    origins: tuple[str, ...] = ()
    why: str | None
    if lookalike and (numbers is None or written[lookalike] >= numbers.cells):
        odds, neutral = (_odds_of_written(facts, plan, lookalike, each) for each in (role, Role.NOTHING))
    elif numbers and numbers.rule:
        odds, neutral = (_odds_of_counted(numbers, digits, each) for each in (role, Role.NOTHING))
        origins = numbers.origins
        if numbers.rule.origin == OPEN_ORIGIN:
            why = "its numbers could be dates, but nothing shows what they count from"
            return Qualification(None, why if odds < 1 / priors.NEAR_MISS else None, numbers.verdict, origins)
    else:
        return Qualification("values")
    verdict = _verdict(odds, neutral, context.header)
    if verdict.winner == "dates":
        return Qualification("values" if neutral < 1 - priors.CERTAIN else "header", verdict=verdict)
    if role is Role.OTHER:
        why = _NAME_SAYS_NO if neutral < 1 - priors.CERTAIN else None
    else:
        # A column that only a header could prove is named whenever its values fit.
        likely = odds < 1 / priors.NEAR_MISS or plan.options.numbers or digits in _EPOCH_LENGTHS
        why = "its values could be dates, but also ids or amounts, and its name does not settle it" if likely else None
    return Qualification(None, why, verdict, origins)


def is_promising(sample: Evidence, header: str, options: Options) -> bool:
    """Whether a column with this sample is worth reading in full. It is quick, and errs towards yes."""
    role, written = read_header(header).role, sample.half_converted
    numbers, fitting = Counter[int](), Counter[tuple[int, str]]()  # by length
    for (layout, orders), cells in sample.classes.items():
        if not layout.digits:
            written += cells * bool(orders or layout.unit or layout.grains)
            continue
        numbers[layout.digits] += cells
        for order in orders if layout.family.form is not Form.YEAR else ():
            fitting[layout.digits, order] += cells
    for digits, total in numbers.items():
        best = max((cells for (length, _), cells in fitting.items() if length == digits), default=0)
        counts = role in (Role.DATE, Role.TIME) or (
            role is Role.NOTHING and (options.numbers or digits in _EPOCH_LENGTHS)
        )
        counts = counts or (digits == 6 and bool(read_header(header).grain or options.period))
        # Under the name of an id, only a column of nothing but dates is worth a mention.
        share = 1 if role is Role.OTHER else 0.5 if digits in SELF_EVIDENT else 0.8
        written += total if (counts and digits > 4) or best >= share * total else 0
    return written > 0 and written >= sample.filled * _SAMPLE_SHARE


def proven_orders(evidence: Evidence, plan: Plan) -> dict[str, str]:
    """The order of each all-numeric family whose own cells prove it."""
    families = sorted({layout.family for layout, _ in plan.dated if layout.family.is_numeric})
    proven = {family: proven_order(evidence.votes(family)) for family in families}
    return {family.label: order for family, order in proven.items() if order and (order != "YMD" or not family.digits)}
