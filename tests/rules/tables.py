"""Tables whose columns need a decision, so that a batch judged alone would give other answers."""

import datetime as dt
import random

import pyarrow as pa

_DAYS = [dt.date(2019, 1, 1) + dt.timedelta(random.Random(seed).randrange(1500)) for seed in range(120)]
_LAYOUTS = ("%d/%m/%Y", "%d/%m/%Y", "%m-%d-%Y", "%d %b %y", "%Y%m%d", "%B %Y")
_ODD = [None, "", "n/a", "pending", "31/02/2021"]


def orders() -> pa.Table:
    """Mixed layouts, times with and without a zone, serials, and columns that lean on another of the row."""
    countries = ["US" if row % 3 else "GB" for row in range(len(_DAYS))]
    years = [1880 + row * 7 % 140 for row in range(len(_DAYS))]
    return pa.table(
        {
            "id": range(len(_DAYS)),
            "ordered": [day.strftime(_LAYOUTS[row % 6]) for row, day in enumerate(_DAYS[:-5])] + _ODD,
            "seen_at": [f"{day:%d.%m.%Y} 16:07{'+02:00' if row % 40 else ''}" for row, day in enumerate(_DAYS)],
            "paid_date": [(day - dt.date(1899, 12, 30)).days for day in _DAYS],
            "country": countries,
            "shipped": [
                f"{day:%m/%d/%Y}" if country == "US" else f"{day:%d/%m/%Y}"
                for day, country in zip(_DAYS, countries, strict=True)
            ],
            "year": years,
            "founded": [
                f"{day:%d-%b}-{year % 100:02}".replace("29-Feb", "28-Feb")
                for day, year in zip(_DAYS, years, strict=True)
            ],
        }
    )


DATES = ["ordered", "seen_at", "paid_date", "shipped", "founded"]
SHIPPED = _DAYS
