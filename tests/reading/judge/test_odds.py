"""The priors: that they are true of generated columns, and that each of them matters."""

import json
from collections.abc import Mapping
from pathlib import Path

import pyarrow as pa
import pytest
from msgspec.structs import replace

from benchmarks import calibration
from benchmarks.columns import NOW, columns
from datenorm.lake.discovery.findings import contexts
from datenorm.lake.discovery.scan import Readers, Scanner
from datenorm.lake.settings.config import Config
from datenorm.model import load_model
from datenorm.reading import Options, decide, qualify
from datenorm.reading.judge import priors
from datenorm.tables.frames.table import FrameTable

PINNED = Path(__file__).with_name("odds.json")
READERS = Readers(load_model())


def lines(text):
    return text.split("|")


def probe(cells, header="c", url="", options=None, **others):
    return {header: lines(cells), **{name: lines(text) for name, text in others.items()}}, url, options or {}


SHUFFLED = "03/04/21|02/04/21|09/04/21|07/04/21|01/05/21|06/04/21|01/04/21|11/04/21"
BOTH_WAYS = "|".join([f"{day}/04/2021" for day in range(13, 30)] + ["04/25/2021", "04/26/2021", "03/04/2021"])
PROBES = [
    *(probe(text) for text in lines("01/02/21|01.02.21|01-02-21|01-Feb-21|010221|202101|2021003|01022021|44269|19785")),
    *(probe(text) for text in lines("1644224400|665917200|132600000000000000|121005|1642|20210314160700|2021031416")),
    *(
        probe(text)
        for text in lines("2010-11|2005-08|1903–05|Jan-24|24-Jan|2079/04/15|1402/07/19|2567/03/14|5784/03/14")
    ),
    *(probe(text) for text in lines("107/11/23|2021.03.14|20-11-15|2021.1.3|2021-03|20210314|2021-003|31-Feb-15")),
    *(probe(text, "date") for text in lines("44269|2021.1.3|2021-003|41250.37|36000|1644224400|20210314")),
    *(probe(text, name) for text in ("1644224400", "2021.1.3") for name in ("time", "price")),
    *(probe("01/02/21", name) for name in ("Datum", "日付")),
    *(probe(text, name) for text in ("15 Jun 29", "15 Jun 45", "15 Jun 95") for name in ("c", "dob", "expiry")),
    probe("2015/02/29|2015/02/30|2015/03/01"),
    probe("2015/03/14", "ቀን"),
    probe("2021-13-01|2021-14-02|2021-03-04"),
    probe("2021-03-04|2021-05-06|25/03/2021|14/05/2021"),
    probe("2021.1.3|2021.2.1|2021.3.2|2021.4.1|2021.5.2|2022.1.3|2022.2.1|2023.1.1"),
    probe("2021.1.13|2021.2.21|2021.3.2"),
    probe("2021.03.14|2021.04.14|2021.05.15|2021.45.15"),
    probe("20-11-15|21-12-15|22-10-15"),
    probe("2021-03|2021-04|2021-05"),
    probe("20210314|20210415|20210516"),
    probe("2021-003|2021-104|2021-205", "date"),
    probe("44269|44270|44271|44272|44273|44274|44277|44278|44281|99999", "date"),
    probe("|".join(str(1_644_192_000 + 86_400 * day) for day in range(9)), "date"),
    probe("14 Mar 2021|15 Mar 2021|44270"),
    probe("14 Mar 2021|15 Mar 2021|30000|30001|30002"),
    probe("965917200", "date"),
    probe(SHUFFLED),
    probe("01/04/21|01/05/21|02/04/21|02/04/22"),
    probe("01/01/2021|01/02/2021|01/03/2021|01/04/2021"),
    probe("01/01/2021|01/04/2021|01/07/2021|01/07/2022|01/12/2022"),
    probe("15/01/21|15/02/21|31/03/21|30/04/21|15/04/21"),
    probe("01/03/2021|08/03/2021"),
    probe("14/03/21|15/03/21|16/03/21|45/03/21"),
    probe("|".join([f"{day:02}/03/21" for day in range(1, 29)] + ["45/03/21", "46/03/21", "47/03/21"])),
    probe("Tue 04/05/2021"),
    probe(BOTH_WAYS),
    probe("|".join([f"{day}/{month:02}/2021" for day in range(13, 29) for month in range(1, 7)] + ["04/25/2021"])),
    probe(BOTH_WAYS, country="|".join(["GB"] * 17 + ["US", "US", "GB"])),
    probe("03/04/2021", options={"locale": "en-US"}),
    probe("04/03/2021", url="sales_2021-03-04.csv"),
    probe("03/04/2021", other="25/04/2021"),
    probe("03/04/2021|25-04-2021"),
    probe("04/05/2021|05/05/2021", weekday="Tue|Wed"),
    probe("02/04/2021", start="1 Apr 2021"),
    probe(
        "02/04/2021|03/07/2021|01/09/2021|05/11/2021|01/12/2021",
        start="1 Apr 2021|1 Jul 2021|1 Sep 2021|1 Nov 2021|1 Dec 2021",
    ),
    probe("02/04/2021|03/07/2021", start="5 Feb 2021|1 May 2021"),
    probe("2021.03.14|2021.04.14"),
    probe("2021-003|2021-035", "date"),
    probe("2021-003|2021-035|2021-065", "time"),
    probe("202101|202102|201103", "date"),
    probe("2021003|1032021", "date"),
    probe("032021", "date"),
    probe("112012", "date"),
    probe(
        "|".join(
            [f"{day:02}/{month:02}/21" for day in range(1, 29) for month in (3, 4, 5)]
            + ["45/03/21", "46/03/21", "47/03/21"]
        )
    ),
    probe("14 Mar 2021|a|b|c|d|e|f|g"),
    probe("03/04/2021", "date (MM/DD/YYYY)"),
    probe("20 Feb 68", "end", start="20 Feb 2018"),
    probe("20 Feb 68|21 Feb 68|22 Feb 68|23 Feb 68", "end", start="1 Feb 2018|2 Feb 2018|3 Feb 2018|4 Feb 2018"),
    probe(
        "|".join(f"{day:02}/{day % 5 + 1:02}/2021" for day in range(1, 13)),
        start="|".join(f"{day} {('Jan', 'Feb', 'Mar', 'Apr', 'May')[day % 5]} 2021" for day in range(1, 13)),
    ),
    probe("14 Mar 2021|soon|later|never"),
    probe("14 Mar 2021|15 Mar 2021|soon"),
    probe("13.2.10|14.1.12|15.6.11|16.3.10|17.4.11|14.7.13"),
    probe("13.2.21|14.3.21|15.2.21|16.3.21|17.4.21|14.4.21|18.5.21|19.3.21"),
    probe("14.4.15|15.4.15|16.4.15|17.4.15|18.4.15|19.4.15|20.4.15|21.4.15"),
    probe("20-11-15|21-12-16|22-10-17|23-09-18|24-08-25|25-07-19"),
    probe("31.01.26|28.02.26"),
    probe("03/03/2023|03/04/2023|03/11/2023|03/10/2023|02/04/2023|02/05/2023"),
    probe("2021-3|2021-4|2022-1|2022-2"),
    probe("2021-03", "quarter"),
    probe("2021-05", "week"),
    probe("T2 2021", options={"locale": "vi"}),
    probe("S1 2021"),
    probe("1903-05|c. 1920", options={"spans": True}),
    probe("Mar 14", options={"reference": "2021-06-01"}),
    probe("Called back on 14 March 2021|Paid on 15 April 2021"),
    probe("Called back on 14 March 2021", "date"),
    probe("01.01.26|01.02.26|01.03.26"),
    probe("20210301|20210401|20210501"),
    probe("03.04.2021", paid="USD"),
    probe("41524|42224", "date"),
    probe("25/04/2016", paid="ETB"),
    probe("42807|42816", "date", "1904.xlsx"),
    probe("|".join(f"12/{day:02}/{year}" for year in (2022, 2023, 2024) for day in range(1, 8))),
]


def profiled(table):
    scanner = Scanner(
        FrameTable(table, [pa.chunked_array([cells]) for cells in table.values()]), Config().settings(""), READERS
    )
    scanner.complete(table)
    return scanner


SCANNERS = [profiled(table) for table, _, _ in PROBES]


def odds_of(number):
    (table, url, options), scanner = PROBES[number], SCANNERS[number]
    dated = [name for name in table if scanner.scan.evidence[name].dated]
    context, evidence = contexts(scanner, dated, url, NOW)[dated[0]], scanner.scan.evidence[dated[0]]
    if "other" in table:
        context = replace(context, dataset=context.neighbours["other"])
    context = replace(context, from_1904=url == "1904.xlsx")
    plan = decide(evidence, Options(**options), context)
    found, why, verdict, *_ = qualify(evidence, plan, context)
    rivals = (rival for each in (*plan.verdicts, verdict) if each for rival in each.rivals)
    return [found, bool(why), *(f"{rival.answer} {rival.probability:.3g}" for rival in rivals)]


def test_the_odds_are_those_on_record():
    """If a prior is changed on purpose, run benchmarks.calibration, and then this file as a script to record them."""
    assert [odds_of(number) for number in range(len(PROBES))] == json.loads(PINNED.read_text(encoding="utf-8"))


def changed(value):
    """The value with each of its numbers made three times as small, one at a time."""
    if isinstance(value, int | float):
        yield "", type(value)(value / 3)
    elif isinstance(value, Mapping):
        yield from ((f"[{key}]{at}", {**value, key: new}) for key in value for at, new in changed(value[key]))
    elif isinstance(value, tuple):
        for place, each in enumerate(value):
            yield from ((f"[{place}]{at}", (*value[:place], new, *value[place + 1 :])) for at, new in changed(each))


@pytest.mark.parametrize("name", [name for name in vars(priors) if name.isupper()])
def test_changing_a_prior_changes_the_odds_on_record(name, monkeypatch):
    pinned, unnoticed = json.loads(PINNED.read_text(encoding="utf-8")), []
    for place, value in list(changed(getattr(priors, name))):
        monkeypatch.setattr(priors, name, value)
        if all(odds_of(number) == pinned[number] for number in range(len(PROBES))):
            unnoticed.append(place)
    assert unnoticed == []


@pytest.fixture(scope="module")
def judged():
    return [calibration.judge(column) for column in columns(seed=2, count=1600)]


def test_generated_dates_are_mostly_read_and_hardly_ever_wrong(judged):
    dated = [each for each in judged if each.column.dates]
    assert calibration.mean(dated, "right") > 0.86
    assert calibration.mean(dated, "wrong") < 0.001
    assert sum(each.found for each in dated) > 0.94 * len(dated)


def test_no_generated_lookalike_is_converted(judged):
    assert [each.column[:3] for each in judged if each.found and not each.column.dates] == []


@pytest.mark.parametrize(("low", "high", "slack"), [(0.5, 0.9, 0.12), (0.9, 0.99, 0.05), (0.99, 1.01, 0.003)])
def test_answers_are_right_as_often_as_their_odds_say(judged, low, high, slack):
    claims = [claim for each in judged for claim in calibration.claims(each) if low <= claim[0] < high]
    odds, right = (sum(each) / len(claims) for each in zip(*claims, strict=True))
    assert len(claims) > 40
    assert abs(right - odds) < slack


if __name__ == "__main__":
    rows = (json.dumps(odds_of(number), ensure_ascii=False) for number in range(len(PROBES)))
    PINNED.write_text("[\n" + ",\n".join(rows) + "\n]\n", encoding="utf-8")
