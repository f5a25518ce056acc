"""Score a challenger beside the champion, and say whether it has earned the title."""

from pathlib import Path
from typing import Any, NamedTuple

from datenorm.lake import Config
from datenorm.model.folder import read_card
from datenorm.reading import Options
from datenorm.training.evaluate import Columns, each_alone, judge_columns, read_labelled
from datenorm.training.scores import judge_test_split, tally

# Each is read alone and with no options. None means that no date may be given.
MUST_READ: dict[str, dict[str, str | None]] = {
    "pointer": {
        "2021-03-14": "2021-03-14",
        "2021-03-14T16:07:09.250+01:00": "2021-03-14T16:07:09.250+01:00",
        "2021/03/14 16:07": "2021-03-14T16:07:00",
        "20210314": "2021-03-14",
        "25/12/2020": "2020-12-25",
        "12/25/2020 4:07 PM": "2020-12-25T16:07:00",
        "01.02.2020": "2020-02-01",
        "11-Oct-2016": "2016-10-11",
        "March 3rd, 2001": "2001-03-03",
        "Sun, 14 Mar 2021 16:07:09 GMT": "2021-03-14T16:07:09+00:00",
        "March 2021": "2021-03",
        "14. März 2021": "2021-03-14",
        "1er février 2020": "2020-02-01",
        "14 de marzo de 2021": "2021-03-14",
        "14 марта 2021 г.": "2021-03-14",
        "2021年3月14日": "2021-03-14",
        "令和3年3月14日": "2021-03-14",
        "Q1 2021": "2021-Q1",
        "KW 10 2021": "2021-W10",
        "2021-H2": "2021-H2",
        "1930s": "193X",
        "UN AUG 2019": "2019-08",
        'ISODate("2021-03-14T16:07:09Z")': "2021-03-14T16:07:09+00:00",
        "Ajouté le 14 mars 2021": "2021-03-14",
        "2021-03-14 16:07:09:250": "2021-03-14T16:07:09.250",
        "3/14' 5": "2005-03-14",
        "quatorze mars 2021": "2021-03-14",
        "3 days ago": None,
        "4.21E-03": None,
        "R140321": None,
        "03/04/2021": None,
        "31/02/2021": None,
        "Monday, 14 March 2021": None,
        "3-5 March 2021": None,
        "192.168.10.21": None,
    },
    "seq2seq": {
        "3 May 1979": "1979-05-03",
        "Saturday, May 9, 1998": "1998-05-09",
        "Mar 14, 2021": "2021-03-14",
        "December 31, 2018": "2018-12-31",
        "1 January 2016": "2016-01-01",
        "4/28/90": "1990-04-28",
        "5 04 09": "2009-04-05",
        "10.09.70": "1970-09-10",
    },
}
# The pointer model must read these too, with the options that they need.
WITH_CONTEXT = Options(spans=True, reference="2021-03-14T12:00:00")
MUST_READ_WITH_CONTEXT: dict[str, str | None] = {
    "3-5 March 2021": "2021-03-03/2021-03-05",
    "Oct 20-Nov 2, 2020": "2020-10-20/2020-11-02",
    "1914–18": "1914/1918",
    "c. 1920": "1920~",
    "3 days ago": "2021-03-11",
    "vor 2 Wochen": "2021-02-28",
    "in 5 hours": "2021-03-14T17:00:00",
    "yesterday 14:05": "2021-03-13T14:05:00",
    "Dec 30 22:14:09": "2020-12-30T22:14:09",
    "3 days": None,
    "3 and 5 March 2021": None,
}


class ContestResult(NamedTuple):
    promoted: bool
    reason: str


def user_checks(config: Config) -> dict[str, Columns]:
    """The user's own texts that a new model is held to."""
    checks = {
        "labelled": read_labelled(config.labelled) if config.labelled else [],
        "corrected": each_alone(config.corrections),
    }
    return {name: columns for name, columns in checks.items() if columns}


def score_model(folder: Path, dataset: Path, config: Config) -> dict[str, Any]:
    """A model's tally on each set of texts, and the must-read texts that it misses."""
    options = Options(**{name: config.defaults.get(name) for name in Options.__dataclass_fields__})
    sets = {"held_out": judge_test_split(folder, dataset)}
    sets |= {name: judge_columns(folder, columns, options) for name, columns in user_checks(config).items()}
    recipe = read_card(folder)["recipe"]
    required = judge_columns(folder, each_alone(MUST_READ[recipe]), Options())
    required += judge_columns(folder, each_alone(MUST_READ_WITH_CONTEXT), WITH_CONTEXT) if recipe == "pointer" else []
    return {
        "sets": {name: tally(rows) for name, rows in sets.items()},
        "must_read_misses": [row["text"] for row in required if row["verdict"] != "right"],
    }


def decide_contest(challenger: dict[str, Any], champion: dict[str, Any] | None) -> ContestResult:
    """The challenger must read every must-read text, be worse on no set, and be better on one."""
    if misses := challenger["must_read_misses"]:
        return ContestResult(False, f"it misses {len(misses)} of the must-read texts, such as {misses[0]!r}")
    if champion is None:
        return ContestResult(True, "it passes the must-read texts, and there was no champion")
    better, worse = [], []
    for name, new in challenger["sets"].items():
        old = champion["sets"][name]
        counts = f"{new['right']:,} right and {new['wrong']:,} wrong, against {old['right']:,} and {old['wrong']:,}"
        change = f"on {new['rows']:,} {name.replace('_', '-')} texts ({counts})"
        if new["right"] < old["right"] or new["wrong"] > old["wrong"]:
            worse.append(change)
        elif new["right"] > old["right"] or new["wrong"] < old["wrong"]:
            better.append(change)
    if worse:
        return ContestResult(False, f"it is worse than the champion {' and '.join(worse)}")
    if not better:
        return ContestResult(False, "it is no better than the champion")
    return ContestResult(True, f"it is better than the last champion {' and '.join(better)}")
