import xml.etree.ElementTree as ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from datenorm.model import load_model
from datenorm.model.translator import Translation
from datenorm.reading import Options, Reader
from datenorm.report.explanation import explain_column, explain_translation
from datenorm.report.html.picture import draw
from datenorm.report.terminal.explanations import print_explanation


@pytest.fixture(scope="module")
def explain():
    reader = Reader(load_model())
    return lambda text, **options: explain_column(reader, [text], Options(**options))[0]


def words_of(picture):
    return "".join(ElementTree.fromstring(picture).itertext())


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("14 March 2021", {"day": "14", "month": "March", "year": "2021"}),
        ("  03/25/21 ", {"month": "03", "day": "25", "year": "21"}),
        ("2021年3月14日", {"year": "2021", "month": "3", "day": "14"}),
        ("١٤ مارس ٢٠٢١", {"day": "١٤", "month": "مارس", "year": "٢٠٢١"}),
        ("２０２１-０３-１４", {"year": "２０２１", "month": "０３", "day": "１４"}),
        (
            "2021-03-14 16:07+01:00",
            {"year": "2021", "month": "03", "day": "14", "hour": "16", "minute": "07", "zone": "+01:00"},
        ),
    ],
)
def test_each_field_is_marked_on_the_text_as_written(explain, text, fields):
    assert {field: piece for piece, field in explain(text).pieces if field} == fields


def test_the_reading_that_lost_says_why(explain):
    readings = {each.order: each for each in explain("25/04/2021").readings}
    assert (readings["DMY"].chosen, readings["DMY"].iso) == (True, "2021-04-25")
    assert (readings["MDY"].chosen, readings["MDY"].reason) == (False, "no_such_date")


@pytest.mark.parametrize("text", ["03/04/2021", "17/06/09", "1402/07/19", "5 listopad 2020", "19785"])
def test_each_answer_to_an_ambiguous_text_is_given_by_its_option(explain, text):
    choices = explain(text).choices
    assert len(choices) > 1
    assert [explain(text, **each.settles).iso for each in choices] == [each.iso for each in choices]


@given(
    st.lists(
        st.sampled_from([*"0123/ <&\x1b\u202e\u200b٣", "14", "2021", "Mar", "年", "(x)"]) | st.text(max_size=2),
        max_size=9,
    )
)
def test_any_text_is_explained_whole_and_draws_as_well_formed_svg(explain, parts):
    explanation = explain("".join(parts))
    assert "".join(piece for piece, _ in explanation.pieces) == "".join(parts)
    assert explanation.status in words_of(draw(explanation))


def test_markup_and_controls_in_a_text_stay_text(explain, capsys):
    explanation = explain("14 Mar 2021 ([red]<b>\x1b[2J)")
    print_explanation(explanation)
    shown = "14 Mar 2021 ([red]<b>\\x1b[2J)"
    assert capsys.readouterr().out.splitlines()[0] == shown
    assert shown in words_of(draw(explanation))


def test_a_translation_has_a_row_for_each_character_written_and_pools_the_padding():
    characters = [*"3 may 1979", *[""] * 20]
    uniform = np.full((10, 30), 1 / 30)
    translation = Translation("3 May 1979", characters, "1979-05-03", "1979-05-03", "ok", "translated", 0.9, uniform)
    heat = explain_translation(translation).heat
    assert heat.tokens == [*"3 may 1979", "pad"]
    assert [row.label for row in heat.rows][3:6] == ["year 9", "-", "month 0"]
    assert [sum(row.weights) for row in heat.rows] == pytest.approx([1] * 10)
