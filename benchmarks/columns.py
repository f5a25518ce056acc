"""Generated columns whose truth is known: dates of many kinds in many layouts, and what only looks like dates."""

import datetime as dt
from collections.abc import Callable, Iterator
from random import Random
from typing import NamedTuple

NOW = 2027  # the present, for the judge too, so that the figures do not change with the calendar
TODAY = dt.date(NOW, 1, 4)
# How often each layout is drawn: an assumption about the wild. The last rows are bare numbers.
LAYOUTS = {"%d/%m/%Y": 18, "%m/%d/%Y": 18, "%d.%m.%Y": 12, "%m.%d.%Y": 0.06, "%d-%m-%Y": 3, "%m-%d-%Y": 1.2}
LAYOUTS |= {"%d/%m/%y": 10, "%m/%d/%y": 10, "%y/%m/%d": 1, "%d-%m-%y": 1.5, "%y-%m-%d": 0.6}
LAYOUTS |= {"%d.%m.%y": 3, "%y.%m.%d": 0.4, "%d-%b-%y": 6, "%y-%b-%d": 0.02, "%Y%m%d": 4, "%y%m%d": 0.4, "%d%m%y": 0.2}
LAYOUTS |= {"excel": 4, "epoch": 3, "unix_days": 0.12, "sas": 0.12, "apple": 0.08, "jde": 0.08}
# Headers by what the column holds, for those who write the day, the month or the year first.
HEADERS = {
    "birth": {
        "d": "Geburtsdatum date_de_naissance fecha_nacimiento dob",
        "m": "dob BirthDate",
        "y": "生年月日 생년월일",
    },
    "due": {
        "d": "Fälligkeitsdatum date_échéance data_scadenza due_date",
        "m": "due_date ExpiryDate",
        "y": "到期日 만기일",
    },
    "event": {
        "d": "Buchungstag fecha datum дата tarih date",
        "m": "date order_date created_at",
        "y": "日付 거래일 日期",
    },
}
_BANKS = ("09", "11", "16", "20", "20", "30", "30", "40", "40", "56", "60", "77", "83")  # how sort codes begin
SIZES = (1, 3, 8, 25, 80, 300)


class Column(NamedTuple):
    kind: str
    layout: str
    header: str
    cells: list[str]
    dates: list[dt.date] | None  # None if it holds none


def _some_day(rng: Random) -> dt.date:
    return TODAY - dt.timedelta(int(rng.expovariate(1 / 3000) if rng.random() < 0.85 else rng.uniform(0, 18_000)))


def _log(rng: Random, size: int) -> list[dt.date]:
    last, span = _some_day(rng), rng.choice((3, 10, 30, 90, 365, 1500, 5000))
    days = [last - dt.timedelta(rng.randrange(span)) for _ in range(size)]
    return [day - dt.timedelta(max(day.weekday() - 4, 0)) for day in days] if rng.random() < 0.35 else days


def _births(rng: Random, size: int) -> list[dt.date]:
    age, spread, present = rng.choice((8, 21, 35, 45, 70)), rng.choice((3, 10, 15)), min(_some_day(rng), TODAY)
    present = max(present, dt.date(2005, 1, 1))
    return [present - dt.timedelta(int(365 * min(abs(rng.gauss(age, spread)), 78))) for _ in range(size)]


def _dues(rng: Random, size: int) -> list[dt.date]:
    start, span = _some_day(rng) if rng.random() < 0.6 else TODAY, rng.choice((30, 90, 365, 1800, 7000))
    return [start + dt.timedelta(rng.randrange(span)) for _ in range(size)]


def _months_back(rng: Random, size: int, step: int) -> list[dt.date]:
    last, day = _some_day(rng), rng.choice((1, 1, 1, 1, 1, 31, 31, 31, 15, rng.randrange(1, 29)))
    months = [last.year * 12 + last.month - step * back for back in range(min(size, 480 // step))]
    firsts = [dt.date(month // 12, month % 12 + 1, 1) for month in months]
    return [first - dt.timedelta(1) if day == 31 else first.replace(day=day) for first in firsts]


def _every(rng: Random, size: int, step: int) -> list[dt.date]:
    last = _some_day(rng)
    return [last - dt.timedelta(step * back) for back in range(size)]


def _paydays(rng: Random, size: int) -> list[dt.date]:
    """The last working day of each month."""
    last = _some_day(rng)
    months = [last.year * 12 + last.month - back for back in range(min(size, 240))]
    ends = [dt.date(month // 12, month % 12 + 1, 1) - dt.timedelta(1) for month in months]
    return [end - dt.timedelta(max(end.weekday() - 4, 0)) for end in ends]


# Each kind of dates: its weight, the headers that it has, and its dates.
KINDS: dict[str, tuple[float, str, Callable[[Random, int], list[dt.date]]]] = {
    "log": (45, "event", _log),
    "births": (12, "birth", _births),
    "due dates": (12, "due", _dues),
    "daily": (8, "event", lambda rng, size: _every(rng, size, 1)),
    "weekly": (3, "event", lambda rng, size: _every(rng, size, 7)),
    "monthly": (7, "event", lambda rng, size: _months_back(rng, size, rng.choice((1, 1, 3)))),
    "yearly": (2, "event", lambda rng, size: _months_back(rng, size, 12)),
    "paydays": (1, "event", _paydays),
    "one day": (10, "event", lambda rng, size: [_some_day(rng)] * size),
}


def _written(day: dt.date, layout: str, rng: Random) -> str:
    if layout == "jde":
        return f"{day.year - 1900}{day:%j}"
    starts = {"excel": (1899, 12, 30), "unix_days": (1970, 1, 1), "sas": (1960, 1, 1), "epoch": (1970, 1, 1)}
    if "%" in layout:
        return day.strftime(layout)
    days = (day - dt.date(*starts.get(layout, (2001, 1, 1)))).days
    return str(days * 86_400 + rng.randrange(86_400) if layout in ("epoch", "apple") else days)


def date_column(rng: Random) -> Column:
    [kind] = rng.choices(list(KINDS), [weight for weight, *_ in KINDS.values()])
    [layout] = rng.choices(list(LAYOUTS), list(LAYOUTS.values()))
    _, holds, make = KINDS[kind]
    dates = make(rng, rng.choice(SIZES))
    if layout == "apple":  # devices keep no births
        dates = [day for day in dates if 2008 <= day.year < NOW] or [dt.date(2020, 3, 14)]
    pairs, arranged = [(day, _written(day, layout, rng)) for day in dates], rng.random()
    if arranged < 0.55:
        pairs.sort(reverse=arranged < 0.15)
    elif arranged < 0.92:
        rng.shuffle(pairs)
    else:
        pairs.sort(key=lambda pair: pair[1])
    first = layout[1].lower() if "%" in layout and layout != "%Y%m%d" else rng.choice("dmy")
    # Some exports come from a spreadsheet that is set to another country than its user's.
    names = HEADERS[holds][first if rng.random() < 0.97 else rng.choice("dmy")].split()
    header = rng.choice(names) if rng.random() < 0.8 else "column_2"
    return Column(kind, layout, header, [text for _, text in pairs], [day for day, _ in pairs])


def _counting(rng: Random, first: int) -> Callable[[int], str]:
    return lambda row: str(first + row * rng.choice((1, 1, 1, 3)))


def _among(rng: Random, make: Callable[[], str]) -> Callable[[int], str]:
    """Cells that repeat a short list."""
    listed = [make() for _ in range(rng.choice((3, 5, 10)))]
    return lambda _: rng.choice(listed)


def _lookalikes(rng: Random) -> dict[str, tuple[str, Callable[[int], str]]]:
    """Each kind, with its headers and a maker of cells."""
    near, pick = rng.uniform(30_000, 46_000), rng.randrange
    return {
        "amounts": (
            "paid_to_date amount_due Betrag сумма 金額 balance_at_date due paid",
            lambda _: f"{rng.gauss(near, 2000):.2f}",
        ),
        "counts": (
            "miles_to_date days_since_update response_time per_day month",
            lambda _: f"{rng.gauss(near, 900):.0f}",
        ),
        "salaries": ("start_salary 2020_exp Gehalt sueldo", lambda _: str(pick(60, 92) * 500)),
        "ids": (
            "order_no Kundennummer 编号 ref",
            _counting(rng, rng.choice((20210101, 210301, 44_000, 1_600_000_000))),
        ),
        "phones": ("mobile Telefon 手机", lambda _: str(pick(1_300_000_000, 1_700_000_000))),
        "versions": ("app_version release Version", lambda _: f"{pick(2019, 2025)}.{pick(1, 4)}.{pick(1, 6)}"),
        "short versions": ("version build", lambda _: f"{pick(1, 6)}.{pick(1, 12)}.{pick(10, 20)}"),
        "sort codes": ("sort_code sortcode", lambda _: f"{pick(10, 40)}-{pick(100):02}-{pick(100):02}"),
        # The next three are all valid as dates, as a short list of them often is.
        "kernels": ("kernel os", _among(rng, lambda: f"{pick(3, 7)}.{pick(1, 13)}.{pick(10, 32)}")),
        "app versions": ("app client", _among(rng, lambda: f"{pick(12, 18)}.{pick(1, 8)}.{pick(10, 20)}")),
        "branches": ("branch SC", _among(rng, lambda: f"{rng.choice(_BANKS)}-{pick(1, 13):02}-{pick(1, 29):02}")),
        "times": ("start_time Uhrzeit heure", lambda _: f"{pick(8, 18):02}.{pick(60):02}.{pick(60):02}"),
        "part numbers": ("set_num sku", lambda _: f"{pick(1000, 9999)}-{pick(1, 4)}"),
        "seasons": ("season Saison", lambda row: f"{1990 + row % 30}-{(1991 + row % 30) % 100:02}"),
        "p values": ("p_value p", lambda _: f"{rng.uniform(1, 10):.2f}E-{pick(1, 12):02}"),
    }


def other_column(rng: Random) -> Column:
    kind, (headers, make) = rng.choice(list(_lookalikes(rng).items()))
    header = rng.choice(headers.split()) if rng.random() < 0.7 else "column_2"
    return Column(kind, "", header, [make(row) for row in range(rng.choice(SIZES[1:]))], None)


def columns(seed: int, count: int) -> Iterator[Column]:
    """Three of dates to each one of something else."""
    rng = Random(seed)
    return (other_column(rng) if number % 4 == 3 else date_column(rng) for number in range(count))
