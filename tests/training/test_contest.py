import pytest

from datenorm.model import SHIPPED
from datenorm.reading import Options
from datenorm.training.contest import MUST_READ, decide_contest
from datenorm.training.evaluate import each_alone, judge_columns


def scores(held_out, labelled=(5, 0), misses=()):
    sets = {"held_out": held_out, "labelled": labelled}
    return {
        "sets": {name: {"rows": 100, "right": right, "wrong": wrong} for name, (right, wrong) in sets.items()},
        "must_read_misses": list(misses),
    }


@pytest.mark.parametrize(
    ("challenger", "promoted", "reason"),
    [
        (scores((91, 2)), True, "on 100 held-out texts (91 right and 2 wrong, against 90 and 2)"),
        (scores((90, 1)), True, "better"),
        (scores((90, 2), labelled=(6, 0)), True, "labelled"),
        (scores((90, 2)), False, "no better"),
        (scores((97, 3)), False, "worse"),
        (scores((89, 0)), False, "worse"),
        (scores((99, 0), labelled=(4, 0)), False, "worse than the champion on 100 labelled texts"),
        (scores((99, 0), misses=["2021-03-14"]), False, "must-read texts, such as '2021-03-14'"),
    ],
)
def test_a_challenger_must_be_better_in_one_way_and_worse_in_none(challenger, promoted, reason):
    verdict = decide_contest(challenger, scores((90, 2)))
    assert verdict.promoted == promoted
    assert reason in verdict.reason


def test_without_a_champion_the_must_read_texts_decide():
    assert decide_contest(scores((50, 9)), None).promoted
    assert not decide_contest(scores((99, 0), misses=["3 May 1979"]), None).promoted


def test_the_shipped_model_passes_the_must_read_texts():
    rows = judge_columns(SHIPPED, each_alone(MUST_READ["pointer"]), Options())
    assert {row["text"]: row["iso"] for row in rows} == MUST_READ["pointer"]
