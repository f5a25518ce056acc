"""What a column, a file and a dataset show of a cell."""

import datetime as dt
import random

import pyarrow as pa
import pytest

import datenorm
from datenorm.model import load_model
from datenorm.reading import Context, Options, Reader, alternatives, apply, decide, profile
from tests.reading.helpers import answers, reasons, rows


def days(first, count, step=1):
    return [dt.date.fromisoformat(first) + dt.timedelta(days=step * n) for n in range(count)]


def written(dates, layout):
    return [date.strftime(layout) for date in dates]


def isos(dates):
    return [date.isoformat() for date in dates]


def read(column):
    return Reader(load_model()).read(pa.array(column))


def in_context(column, **context):
    chunk = read(column)
    cells = apply(chunk, decide(profile(chunk), Options(), Context(**{"year": 2027, **context})))
    return [
        row["reason"] if iso is None else iso
        for iso, row in zip(cells.iso().to_pylist(), cells.table().to_pylist(), strict=True)
    ]


class TestOrder:
    def test_one_cell_proves_the_column(self):
        column = ["03/04/2021", "25/04/2021"]
        assert answers(column) == ["2021-04-03", "2021-04-25"]
        assert reasons(column) == ["column", "cell"]

    def test_proof_in_the_last_of_many_chunks_counts(self):
        column = pa.concat_arrays([pa.repeat("03/04/2021", 2_200_000), pa.array(["04/25/2021"])])
        assert datenorm.normalize(column).values[0].as_py() == dt.date(2021, 3, 4)

    def test_a_long_mixed_column(self):
        dates = days("1890-01-01", 80_000) * 2
        layouts = ("%d/%m/%Y", "%B %d, %Y", "%Y%m%d", "%Y年%m月%d日", "%A %d.%m.%Y")
        column = [date.strftime(layouts[number % 5]) for number, date in enumerate(dates)]
        assert datenorm.normalize(column).to_arrow()["iso"].to_pylist() == isos(dates)

    def test_open_cells_are_ambiguous_unless_both_orders_agree(self):
        assert answers(["03/04/2021", "05/05/2021"]) == ["ambiguous", "2021-05-05"]

    def test_proof_both_ways_leaves_the_open_cells(self):
        assert reasons(["03/04/2021", "25/04/2021", "04/26/2021"]) == ["mixed_orders", "cell", "cell"]

    def test_a_slip_does_not_undo_hundreds_of_proofs(self):
        found = answers(["03/04/2021", "04/26/2021", *written(days("2019-01-01", 500), "%d/%m/%Y")])
        assert found[:2] == ["2021-04-03", "2021-04-26"]

    def test_a_mistyped_day_does_not_become_the_year(self):
        dates = days("2021-03-01", 90)
        assert answers([*written(dates, "%d/%m/%y"), "45/03/21"]) == [*isos(dates), "invalid"]

    def test_an_impossible_day_does_not_become_the_year(self):
        assert answers(["31-Feb-15"]) == ["ambiguous"]
        assert answers(["31-Feb-15", "27-Feb-15", "02-Mar-15"]) == ["invalid", "2015-02-27", "2015-03-02"]

    def test_separators_are_weighed_apart(self):
        column = ["25-04-2021", "03-04-2021", "04/25/2021", "03/04/2021"]
        assert answers(column) == ["2021-04-25", "2021-04-03", "2021-04-25", "2021-03-04"]

    def test_iso_cells_do_not_make_short_years_lead(self):
        assert answers(["2021-03-14", "14-03-21"]) == ["2021-03-14", "ambiguous"]

    def test_a_weekday_settles_its_cell(self):
        assert rows(["Thu 03/04/2021"])[0].items() >= {"iso": "2021-03-04", "reason": "weekday"}.items()

    def test_a_weekday_against_the_column_is_invalid(self):
        assert answers(["Thu 03/04/2021", "25/04/2021", "26/04/2021"])[0] == "invalid"

    def test_a_wrong_weekday_does_not_swap_day_and_year(self):
        assert answers(["Sun 15 Mar 21", "Tue 16 Mar 21", "Wed 17 Mar 21"]) == ["invalid", "2021-03-16", "2021-03-17"]

    def test_weaker_evidence_has_less_confidence(self):
        by_cell, by_column = rows(["25/04/2021", "03/04/2021"])
        assert 1 >= by_cell["confidence"] > by_column["confidence"] > rows(["03.04.2021"])[0]["confidence"] > 0.5

    def test_a_column_can_prove_year_day_month(self):
        dates = days("2021-03-08", 12)
        assert answers(written(dates, "%Y-%d-%m")) == isos(dates)


class TestRegularity:
    @pytest.mark.parametrize("layout", ["%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m.%d.%Y"])
    @pytest.mark.parametrize("step", [1, 3])
    def test_month_and_quarter_starts(self, layout, step):
        dates = [dt.date(2015 + n * step // 12, n * step % 12 + 1, 1) for n in range(16)]
        assert answers(written(dates, layout)) == isos(dates)

    def test_a_run_of_days(self):
        dates = days("2021-03-02", 14)
        assert answers(written(dates, "%y/%m/%d")) == isos(dates)

    def test_twelve_days_of_a_month_could_be_a_day_of_twelve_months(self):
        assert set(answers([f"05/{number:02}/2024" for number in range(1, 13)])) == {"ambiguous", "2024-05-05"}

    def test_one_year_of_month_starts_proves_nothing(self):
        assert answers([f"01/{month:02}/2024" for month in range(1, 13)])[1:] == ["ambiguous"] * 11

    def test_three_cells_prove_nothing(self):
        assert set(answers(["02/05/2024", "03/05/2024", "04/05/2024"])) == {"ambiguous"}

    @pytest.mark.parametrize("layout", ["%d/%m/%y", "%y/%m/%d", "%y.%m.%d", "%y%m%d"])
    def test_a_far_tighter_span_of_years(self, layout):
        dates = random.Random(0).sample(days("2014-01-01", 700), 40)
        assert answers(written(dates, layout)) == isos(dates)

    @pytest.mark.parametrize("day", [1, 15, 28])
    def test_one_day_of_each_month_is_not_one_year(self, day):
        dates = [dt.date(year, month, day) for year in range(2003, 2024) for month in range(1, 13)]
        assert answers(written(dates, "%d-%b-%y")) == isos(dates)

    def test_years_that_stop_at_the_present_beside_days_that_pass_it(self):
        dates = random.Random(0).sample(days("2002-01-01", 7000), 200)
        assert answers(written(dates, "%d/%m/%y")) == answers(written(dates, "%y.%m.%d")) == isos(dates)

    def test_one_day_of_each_year_is_not_a_run_of_days(self):
        dates = [dt.date(year, 4, 5) for year in range(2004, 2020) if year != 2005]
        assert answers(written(dates, "%d-%b-%Y")) == isos(dates)
        assert set(answers(written(dates, "%d.%m.%y"))) == {"ambiguous"}

    def test_month_starts_are_not_the_year_2001(self):
        dates = [dt.date(year, month, 1) for year in range(2001, 2026) for month in range(2, 13)]
        assert not {answer[:4] for answer in answers(written(dates, "%d/%m/%y"))[20:]} & {"2001"}

    def test_year_ends_are_not_a_run_of_days(self):
        dates = [dt.date(year, 12, 31) for year in range(2001, 2021)]
        assert set(answers(written(dates, "%d/%m/%y"))) <= {"ambiguous", *isos(dates)}

    @pytest.mark.parametrize("path", ["in/sales_2021-03-04.csv", "20210305.csv", "year=2021/month=03/day=04/a.csv"])
    def test_a_date_in_the_path_is_one_weak_witness(self, path):
        assert in_context(["04/03/2021"], path=path) == in_context(["04/03/2021"], header="Datum") == ["open_order"]
        assert in_context(["04/03/2021"], path=path, header="Datum") == ["2021-03-04"]


class TestConventionAndBorrowing:
    def test_conventions(self):
        found = [answers([text])[0] for text in ("01.02.2020", "2020/01/02", "17-Jun-09", "17.06.09", "17/06/09")]
        assert found == ["2020-02-01", "2020-01-02", "2009-06-17", "ambiguous", "ambiguous"]

    def test_korean_dots_are_not_day_first(self):
        assert answers(["21. 3. 14. 오후 4:07"]) == ["ambiguous"]

    def test_another_separator_lends_only_plentiful_proof(self):
        assert answers(["03-04-2021", "25/04/2021"])[0] == "ambiguous"
        assert reasons(["03-04-2021", *written(days("2021-04-13", 12), "%d/%m/%Y")])[0] == "other_layout"

    @pytest.mark.parametrize("source", ["neighbours", "dataset"])
    def test_other_columns_and_files_lend(self, source):
        proofs = profile(read(written(days("2021-04-13", 8), "%m/%d/%Y"))).proofs
        lent = {source: {"other": proofs} if source == "neighbours" else proofs}
        assert in_context(["03/04/2021"], **lent) == ["2021-03-04"]
        assert in_context(["03/04/2021", "25/04/2021"], **lent)[0] == "2021-04-03"

    def test_lenders_that_disagree_lend_nothing(self):
        one, other = (profile(read(written(days("2021-04-13", 8), f))).proofs for f in ("%m/%d/%Y", "%d/%m/%Y"))
        assert in_context(["03/04/2021"], neighbours={"other": one}, dataset=other) == ["open_order"]

    def test_a_convention_yields_to_doubt(self):
        proofs = profile(read(written(days("2021-04-13", 8), "%m.%d.%Y"))).proofs
        assert in_context(["03.04.2021"], dataset=proofs) == ["open_order"]


class TestCentury:
    @staticmethod
    def years(years, **context):
        found = in_context([f"Jun 15, {year % 100:02}" for year in years], **context)
        return [int(answer[:4]) if answer[0].isdigit() else answer for answer in found]

    def test_a_lone_year_is_open_where_neither_century_is_likely(self):
        assert [self.years([year])[0] for year in (2030, 2040, 1965)] == [2030, "open_century", 1965]
        assert self.years([40], year=2038) == [2040]

    @pytest.mark.parametrize("years", [range(1931, 2004, 3), range(1995, 2046), range(1935, 2019)])
    def test_a_run_is_never_cut(self, years):
        assert self.years(years) == list(years)

    def test_a_run_that_fits_two_centuries_is_ambiguous(self):
        assert set(self.years(range(27, 57))) == set(self.years([27, 41, 56])) == {"open_century"}

    def test_a_sparse_column_leaves_its_future_years_open(self):
        assert self.years([30, 52, 71, 88]) == ["open_century", 1952, 1971, 1988]

    @pytest.mark.parametrize(
        ("header", "first"), [("date_of_birth", 1928), ("Geburtsdatum", 1928), ("ExpiryDate", 2028)]
    )
    def test_the_header_leans(self, header, first):
        assert self.years(range(28, 57), header=header) == list(range(first, first + 29))

    def test_four_digit_years_decide(self):
        assert answers(["3 May 1911", "5 May 14"])[1] == "1914-05-05"

    def test_placeholders_do_not(self):
        assert answers(["1 Jan 1900", "31 Dec 9999", "5 May 14"])[2] == "2014-05-05"

    def test_four_digit_years_that_span_both_leave_it_open(self):
        assert reasons(["3 May 1905", "3 May 2020", "5 May 14"])[2] == "open_century"

    def test_distant_four_digit_years_say_nothing(self):
        assert answers(["3 May 1978", "5 May 24"])[1] == "2024-05-05"

    def test_weekdays_decide(self):
        dates = days("1921-03-14", 5, 40)
        assert answers([*written(dates, "%a %b %d, %y"), "Jun 15, 22"]) == [*isos(dates), "1922-06-15"]


class TestTraps:
    def test_a_whole_column_of_buddhist_years(self):
        assert reasons(["2567-03-14", "2566-11-02"]) == ["open_calendar"] * 2
        assert answers(["2567-03-14", "2020-11-02", "2021-01-01"])[0] == "2567-03-14"

    def test_an_era_in_the_column_settles_its_calendar(self):
        assert answers(["民國109年4月3日", "109/04/04"]) == ["2020-04-03", "2020-04-04"]

    def test_short_years_beside_foreign_ones(self):
        assert set(answers(["99/12/30", "100/01/02", "100/01/03"])) == {"ambiguous"}

    def test_seasons(self):
        assert set(reasons(["2010-11", "2011-12", "2012-13"])) == {"season"}
        assert answers(["2010-11"]) == ["ambiguous"]
        assert answers(["2010-11", "2010-12"]) == ["2010-11", "2010-12"]

    def test_a_month_and_two_digits(self):
        assert answers(["Nov-23", "Dec-23", "Jan-24"]) == ["2023-11", "2023-12", "2024-01"]
        assert answers(["Jan-24", "Mar-98"]) == ["2024-01", "1998-03"]
        assert set(answers(["Jan-24", "Jan-25", "Feb-11"])) == {"not_a_date"}
        assert set(answers(written(days("2021-01-01", 365), "%b-%d"))) == {"not_a_date"}

    def test_a_half_converted_column(self):
        column = ["2021-03-04", "2021-05-06", "2021-07-07", "2021-11-02", "25/03/2021", "14/05/2021", "30/07/2021"]
        assert answers(column) == [
            *["ambiguous"] * 2,
            "2021-07-07",
            "ambiguous",
            "2021-03-25",
            "2021-05-14",
            "2021-07-30",
        ]
        assert answers([*column, "2021-03-13"])[0] == "2021-03-04"

    def test_the_column_settles_a_word(self):
        assert answers(["3. listopadu 2020", "3. října 2020"])[0] == "2020-11-03"
        assert answers(["3 lip 2020", "3 sij 2020"])[0] == "2020-06-03"
        assert answers(["3 listopada 2020", "3 stycznia 2020", "3 siječnja 2020"])[0] == "ambiguous"


class TestNumbers:
    def test_a_stray_number_must_lie_among_the_dates(self):
        column = [
            "14 Mar 2021",
            "15 Mar 2021",
            "16 Mar 2021",
            "17 Mar 2021",
            "44270",
            "30000",
            "1615738020",
            "999999999",
        ]
        assert answers(column)[4:] == ["2021-03-15", "not_a_date", "2021-03-14T16:07:00+00:00", "not_a_date"]

    def test_a_column_of_serials(self):
        assert answers([44269, 44270, 44300]) == ["2021-03-14", "2021-03-15", "2021-04-14"]

    @pytest.mark.parametrize("digits", [4, 5, 6, 7, 8, 10, 11, 14])
    def test_random_ids_are_not_dates(self, digits):
        rng = random.Random(digits)
        assert set(answers([rng.randrange(10 ** (digits - 1), 10**digits) for _ in range(500)])) == {"not_a_date"}

    def test_milliseconds_near_1970_keep_the_column_s_unit(self):
        column = [86_400_000 * day for day in (20, 400, 1500, 5000, 9000, 12000)]
        assert [iso[:10] for iso in answers(column)][:2] == ["1970-01-21", "1971-02-05"]


def test_corrections_outrank_everything():
    reader = Reader(load_model(), corrections={"the ides": "2021-03-15", "pending": "", "03/04/2021": "1402-03-04"})
    chunk = reader.read(pa.array([" the ides", "pending", "03/04/2021", "14 Mar 2021"]))
    cells = apply(chunk, decide(profile(chunk), Options()))
    assert cells.iso().to_pylist() == ["2021-03-15", None, "1402-03-04", "2021-03-14"]
    assert cells.table()["reason"].to_pylist() == ["correction", "blank", "correction", "layout"]


@pytest.mark.parametrize("text", ["03/04/2021", "17/06/09", "1402/07/19", "3 listopada 2020", "19785"])
def test_each_alternative_is_what_its_option_gives(text):
    found = [answer for answer in alternatives(Reader(load_model()), text, Options()) if answer.iso]
    assert len({answer.iso for answer in found}) > 1
    for answer in found:
        assert answers([text], **answer.settles) == [answer.iso]


@pytest.mark.parametrize("rows", [6, 12, 100])
@pytest.mark.parametrize("seed", range(5))
def test_shuffled_days_from_the_start_of_each_month_are_not_swapped(rows, seed):
    rng = random.Random(seed)
    days = [dt.date(2023, rng.randint(1, 12), rng.randint(1, 3)) for _ in range(rows)]
    found = answers([f"{day:%d/%m/%Y}" for day in days])
    assert all(each in (str(day), "ambiguous") for each, day in zip(found, days, strict=True))
