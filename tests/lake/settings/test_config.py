import datetime as dt
from dataclasses import dataclass

import pytest

import datenorm
from datenorm import UsageError, lake
from datenorm.lake import load_config
from datenorm.lake.settings.schema import checked
from tests.lake.files import ISO, NAMED, OPEN, clean, dated, got, outcomes, put


def test_rules_pin_options_by_path_and_column_and_later_ones_win():
    for name in ("uk", "us", "plus"):
        put(f"in/{name}/t.csv", a=OPEN, b=OPEN)
    rules = [
        'order = "DMY"',
        '[[rule]]\npath = "us"\norder = "MDY"',
        '[[rule]]\npath = "us/*.csv"\ncolumn = "b"\norder = "DMY"',
    ]
    put("datenorm.toml", "\n".join(rules))
    clean()
    firsts = {name: [got(f"out/{name}/t.csv")[column][0] for column in "ab"] for name in ("uk", "us", "plus")}
    assert firsts == {"uk": ["2019-11-04"] * 2, "us": ["2019-04-11", "2019-11-04"], "plus": ["2019-11-04"] * 2}


def test_an_argument_wins_over_the_file():
    dated("in/t.csv", OPEN)
    put("other.toml", '[[rule]]\ncolumn = "d"\norder = "DMY"')
    clean(config="other.toml", order="MDY")
    assert got("out/t.csv")["d"][0] == "2019-04-11"


def test_a_rule_adds_a_column_or_leaves_one_alone():
    put("in/t.csv", a=NAMED, b=NAMED, ref=["20210314", "20210315"])
    put("datenorm.toml", '[[rule]]\ncolumn = "ref"\n[[rule]]\ncolumn = "b"\ndate = false')
    clean(raw="none")
    assert got("out/t.csv") == {"a": ISO, "b": NAMED, "ref": ISO}


def test_a_rule_about_another_file_or_column_redoes_nothing():
    dated("in/t.csv", NAMED)
    clean()
    put("datenorm.toml", '[[rule]]\ncolumn = "x"\norder = "DMY"\n[[rule]]\npath = "u.csv"\nraw = "all"')
    assert outcomes(clean()) == {"t.csv": "unchanged"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("order = DMY", "not valid TOML.*line 1"),
        ('ordre = "DMY"', "'ordre' is not a setting here: use order"),
        ('[[rule]]\n[[rule]]\norder = "dmy"', "rule 2: order is 'dmy': use one of DMY"),
        ("max_unresolved = 5", "share from 0 to 1"),
        ("locale = 5", "use text in quotes"),
        ("max_unresolved = nan", "share from 0 to 1"),
        ("allow_drift = 1", "use true or false"),
        ('raw = ["all"]', "use one of unresolved, all, none"),
        ('[rule]\norder = "DMY"', r"start each with \[\[rule\]\]"),
        ("[[rule]]\ndate = false", "date needs a column"),
        ('[[rule]]\ncolumn = "d"\nto = "csv"', "to is about a whole file"),
        ('[[rule]]\npath = "a**b"', "alone between slashes"),
        ('[[rule]]\ncorrections."x" = "31/01/2021"', "use an ISO date"),
        ('corrections = "gone.csv"', "gone.csv: no such file"),
        ('delimiter = "ab"', "one ASCII mark"),
    ],
)
def test_a_wrong_setting_is_named_with_its_remedy(text, message):
    put("datenorm.toml", text)
    with pytest.raises(datenorm.UsageError, match=message):
        lake.load_config()


def test_an_unknown_argument_is_a_usage_error():
    with pytest.raises(datenorm.UsageError, match="'timezon' is not a setting here: use timezone"):
        clean(timezon="UTC")


def test_a_correction_takes_effect_on_the_next_run():
    dated("in/t.csv", [*NAMED * 2, "Pi day 21", "pending"])
    assert clean().files[0].unresolved == 2
    put("settings/corrections.csv", text=["Pi day 21"], iso=["2021-03-14"])
    rule = '[[rule]]\ncolumn = "d"\ncorrections."pending" = ""'
    put("settings/d.toml", f'corrections = "corrections.csv"\nlabelled = "truth.csv"\n{rule}')
    [file] = clean(config="settings/d.toml").files
    assert (file.unresolved, file.report["columns"][0]["reasons"]["correction"]) == (0, 1)
    assert [got(file.output)[name][4:] for name in ("d", "d_raw")] == [["2021-03-14", ""], ["Pi day 21", "pending"]]
    config = lake.load_config("settings/d.toml")
    assert (config.corrections, config.labelled.as_posix()) == (
        {"Pi day 21": "2021-03-14", "pending": ""},
        "settings/truth.csv",
    )


def test_corrections_may_be_typed_parquet_or_have_no_rows():
    assert lake.load_corrections(put("c.parquet", text=["x"], iso=[dt.date(2021, 3, 14)])) == {"x": "2021-03-14"}
    assert lake.load_corrections(put("c.csv", "text,iso\n")) == {}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\nx,2021-03-14\n", "columns text and iso"),
        ("text,iso\nx,2021-02-30\n", "'x' is corrected to '2021-02-30'"),
        ("text,iso\nx,2021-02-03\nx,2021-03-02\n", "two values"),
    ],
)
def test_a_wrong_correction_is_refused(content, message):
    with pytest.raises(datenorm.UsageError, match=f"c.csv: .*{message}"):
        lake.load_corrections(put("c.csv", content))


@pytest.mark.parametrize("config", ["datenorm.toml", "settings/d.toml"])
def test_the_paths_in_a_report_name_no_other_dataset(config):
    others = ["log_us.csv", "log_2021-03-04_us.csv", "us/log_2021-03-04.csv", "us/in/log_2021-03-04.csv"]
    for name in ["log_2021-03-04.csv", "log_2021-03-05.csv", *others]:
        dated(f"in/{name}", ["04/11/2011", "05/08/2009"])
    put(config, "")
    dataset = clean(config=config).files[0].report["dataset"]
    for key, settled in (("file_glob", 1), ("glob", 2)):
        put(config, f'[[rule]]\npath = "{dataset[key]}"\norder = "DMY"')
        assert [file.unresolved for file in clean(config=config).files].count(0) == settled


def test_the_digest_of_settings_is_that_of_format_version_1():
    """Another digest would make the next run write every existing output again."""
    assert lake.Config().settings("").key(None) == "e7f8e199c230c4a8"
    rule = '[[rule]]\ncolumn = "d"\ncorrections.x = 2021-03-14'
    put("datenorm.toml", f'order = "DMY"\nheader = false\ndelimiter = "tab"\nmax_unresolved = 1\n{rule}')
    assert lake.load_config().settings("").key(None) == "d1506e39f939a0b7"


def test_a_field_of_a_record_is_a_key_with_its_type():
    @dataclass
    class More:
        orders: dict[str, str] | None = None

    assert checked({"orders": {"uk": "DMY"}}, More) == {"orders": {"uk": "DMY"}}
    with pytest.raises(datenorm.UsageError, match="orders is 'DMY': use a table"):
        checked({"orders": "DMY"}, More)


def test_required_names_add_up_and_make_no_date_column(tmp_path):
    path = tmp_path / "datenorm.toml"
    path.write_text('required = ["a", "b"]\nlatest = 2030-01-01\n[[rule]]\ncolumn = "b"\nrequired = false\n')
    settings = load_config(path).overridden(None, required="c", earliest="2020-01-01").settings("/t.csv")
    assert settings.required == ["a", "c"]
    assert settings.column("a").date is None
    assert (str(settings.column("z").earliest), str(settings.column("z").latest)) == ("2020-01-01", "2030-01-01")
    assert settings.key(["z"]) != load_config(path).overridden(None, earliest="2020-01-01").settings("/t.csv").key(
        ["z"]
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('latest = "soon"', "use a day"),
        ("latest = 2030", "use a day"),
        ("earliest = 2030-01-02\nlatest = 2030-01-01", "after latest"),
        ("required = 1", "use true, false, or"),
        ('[[rule]]\ncolumn = "a"\nrequired = ["b"]', "takes no names"),
    ],
)
def test_a_wrong_check_is_refused(tmp_path, text, message):
    (tmp_path / "datenorm.toml").write_text(text)
    with pytest.raises(UsageError, match=message):
        load_config(tmp_path / "datenorm.toml")
