"""Every command's arguments and help. Handlers are given as strings, so that `--help` imports nothing heavy."""

import argparse
import textwrap
from pathlib import Path
from typing import Any, NoReturn

from datenorm import __version__
from datenorm.errors import UsageError

OPTIONS = ("order", "locale", "calendar", "timezone", "century_start", "numbers", "period", "spans", "reference")
ROW_OPTIONS = ("reference_column", "order_by", "time_column", "timezone_column")
CSV_OPTIONS = ("encoding", "delimiter", "header")
CHECKS = ("max_unresolved", "required", "earliest", "latest")
EXIT_CODES = """
exit codes:
  0  done
  1  a file failed (the others are still done)
  2  wrong usage
  3  written, but a file is over --max-unresolved, breaks a rule or is in quarantine"""
CHECK_EXIT_CODES = """
exit codes:
  0  every file passed
  1  a file cannot be read
  2  wrong usage
  3  a file is over --max-unresolved, breaks a rule, or drifts from DIR"""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see `{self.prog} --help`)")


def stated_options(arguments: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in OPTIONS}


def _command(commands: Any, handler: str, purpose: str, details: str, examples: list[str], end: str = "") -> Parser:
    parser = commands.add_parser(
        handler.split(":")[1],
        help=purpose,
        description=textwrap.fill(f"{purpose[0].upper()}{purpose[1:]}. {details}", 78),
        epilog="\n".join(["examples:", *(f"  datenorm {example}" for example in examples), end]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.set_defaults(handler=handler)
    return parser


def _add_reading(parser: Parser) -> None:
    """The values are checked by `Options`, as they are for the Python API and datenorm.toml."""
    add = parser.add_argument_group("what you know about the dates").add_argument
    add("--order", type=str.upper, help="DMY, MDY or YMD, for all-numeric dates that leave it open")
    add("--locale", help="a preference for words, order and calendar: de, en-GB, zh_Hant_TW")
    calendars = "gregorian, buddhist, roc, japanese, persian, islamic, nepali, hebrew or ethiopian"
    add("--calendar", help=f"{calendars}, for years with no era")
    add("--timezone", metavar="ZONE", help="an IANA name, for times written with no zone")
    add("--century-start", type=int, metavar="YEAR", help="first year of the window for two-digit years")
    numbers = "excel, excel1904, epoch, unix_days, sas, sas_seconds, apple, windows or jde"
    add("--numbers", metavar="KIND", help=f"what bare numbers are: {numbers}")
    add("--period", metavar="KIND", help="month, week or quarter, for 2023-03 and the like")
    spans = "read ranges and approximate dates, and write <column>_last"
    add("--spans", action=argparse.BooleanOptionalAction, help=spans)
    add("--reference", metavar="MOMENT", help="what '3 days ago' and 'Mar 14' count from, such as 2021-03-14T16:00")
    parser.add_argument("--model", help="a model folder or an MLflow URI (default: the shipped model)")
    _add_config(parser)


def _add_config(parser: Parser) -> None:
    parser.add_argument("--config", type=Path, metavar="FILE", help="default: ./datenorm.toml, if present")


def _header(text: str) -> int | bool:
    if text.lower() in ("none", "false"):
        return False
    if not (text.isdecimal() and int(text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a line: count from 1, or give none")
    return int(text)


def _add_inputs(parser: Parser) -> None:
    inputs = "CSV, Parquet or JSON Lines files, workbooks or Delta tables"
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help=f"{inputs}; folders, globs or URLs; - is stdin")
    parser.add_argument("--stdin-name", metavar="PATH", help="the file that stdin stands for, in rules and in DIR")
    parser.add_argument(
        "--column", action="append", dest="columns", metavar="NAME", help="take only this column; may be repeated"
    )
    add = parser.add_argument_group("what another column of the row holds").add_argument
    add("--reference-column", metavar="NAME", help="the moment that its relative and yearless dates count from")
    add("--order-by", metavar="NAME", help="a value, such as a country, whose rows share one order")
    add("--time-column", metavar="NAME", help="the date's time of day")
    add("--timezone-column", metavar="NAME", help="the zone of its times")
    add = parser.add_argument_group("what you know about CSV files (default: found in each file)").add_argument
    add("--encoding", metavar="NAME", help="such as utf-8, cp1252 or shift_jis")
    add("--delimiter", metavar="MARK", help="one mark, such as ';', or tab")
    add("--header", type=_header, metavar="LINE", help="the header's line, counted from 1, or none")


def _add_json(parser: Parser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def _add_verbose(parser: Parser, what: str) -> None:
    parser.add_argument("-v", "--verbose", action="store_true", help=f"{what}, however many files there are")


def _add_checks(parser: Parser) -> None:
    add = parser.add_argument_group("what a file is held to").add_argument
    add("--max-unresolved", type=float, metavar="SHARE", help="of a column's non-empty cells (default: 0.05)")
    required = "a column that must be there and not blank; may be repeated. With no NAME, every date column"
    add("--required", action="append", nargs="?", metavar="NAME", help=required)
    add("--earliest", metavar="DAY", help="the first day allowed, such as 2020-01-01")
    add("--latest", metavar="DAY", help="the last day allowed")


def _add_files(commands: Any) -> None:
    clean = _command(
        commands,
        "files:clean",
        "normalise the date columns of files",
        "Inputs are never modified. To review the result, open DIR.datenorm/index.html.",
        [
            "clean orders.csv",
            "clean exports/ -o lake --to parquet",
            "clean orders.csv --column booked --order DMY",
            "clean - -o -",
        ],
        EXIT_CODES,
    )
    _add_inputs(clean)
    add = clean.add_argument
    add("-o", "--output", default="cleaned", metavar="DIR", help="a folder or URL, or - for stdout (default: cleaned)")
    add("--to", choices=["csv", "parquet"], help="the outputs' format (default: each input's own)")
    add("--raw", choices=["unresolved", "all", "none"], help="which original texts <column>_raw keeps")
    add("--records", metavar="FOLDER", help="where reports, sidecars and state go (default: DIR.datenorm)")
    switch = argparse.BooleanOptionalAction
    add("--mirror", action=switch, help="retire the outputs whose inputs are gone from an input folder")
    add("--quarantine", action=switch, help="hold back a file that drifts, breaks a rule or is over --max-unresolved")
    add("--force", action="store_true", help="redo unchanged files too")
    _add_verbose(clean, "print a summary of each file")
    _add_json(clean)
    _add_checks(clean)
    _add_reading(clean)

    check = _command(
        commands,
        "files:check",
        "test files against your rules, and write nothing",
        "It rejects the files that `clean --quarantine` would hold back.",
        ["check exports/", "check orders.csv --required booked --latest 2030-12-31", "check exports/ -o lake"],
        CHECK_EXIT_CODES,
    )
    _add_inputs(check)
    add = check.add_argument
    add("-o", "--output", metavar="DIR", help="an output folder: drift from its datasets counts too")
    add("--records", metavar="FOLDER", help="the records of DIR, if they are not found")
    add("--to", choices=["csv", "parquet"], help="the format that the files are cleaned to")
    _add_verbose(check, "print the verdict on each file")
    _add_json(check)
    _add_checks(check)
    _add_reading(check)

    plan = _command(
        commands,
        "files:plan",
        "print a datenorm.toml for files, and write nothing",
        "Each open question is asked once, with commented lines to choose from.",
        ["plan exports/", "plan exports/ >> datenorm.toml"],
    )
    _add_inputs(plan)
    _add_verbose(plan, "ask every question and state what was found")
    _add_json(plan)
    _add_reading(plan)


def _add_texts(commands: Any) -> None:
    parse = _command(
        commands,
        "texts:parse",
        "read texts as dates",
        "Each text is read alone, unless --together makes them one column. An ambiguous text shows its answers.",
        ['parse "14 mars 2021" 03/04/2021', "parse --together 03/04/2021 25/04/2021", "parse --order MDY 03/04/21"],
    )
    parse.add_argument("texts", nargs="+", metavar="TEXT")
    parse.add_argument("--together", action="store_true", help="the texts are one column, and lend each other evidence")
    _add_json(parse)
    _add_reading(parse)

    explain = _command(
        commands,
        "texts:explain",
        "show why a text or a cleaned cell became that date",
        "Shows the fields, the model's attention, the readings weighed and the evidence that decided.",
        [
            'explain "Sun, 14 Mar 2021 4:07 pm"',
            "explain 2021年3月14日 --save why.svg",
            "explain cleaned/orders.csv --column booked --row 12",
        ],
    )
    add = explain.add_argument
    add("subject", metavar="TEXT|OUTPUT_FILE")
    add("--column", metavar="NAME", help="the cell's column in OUTPUT_FILE")
    add("--row", type=int, metavar="N", help="the cell's row, from 0, below the header")
    add("--item", type=int, default=0, metavar="N", help="which of the row's cells, from 0, if the column is in a list")
    add("--records", metavar="FOLDER", help="the records of OUTPUT_FILE, if they are not found")
    add("--save", type=Path, metavar="PICTURE", help="also save it as .svg, or as .png with the plot extra")
    _add_json(explain)
    _add_reading(explain)


def _parameter(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    try:
        return name, float(value)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=NUMBER, such as epochs=10") from None


def _add_models(commands: Any) -> None:
    evaluate = _command(
        commands,
        "models:evaluate",
        "score a model on your own labelled file",
        "A blank ISO value means that the text is no date. The rows are read as one column, "
        "unless a column named `column` groups them.",
        ["evaluate labelled.csv", "evaluate labelled.parquet --model models:/datenorm@challenger"],
    )
    add = evaluate.add_argument
    add("file", type=Path, metavar="LABELLED_FILE", help="CSV or Parquet: texts and their right ISO values")
    add("--text-column", default="text", metavar="NAME", help="default: text")
    add("--iso-column", default="iso", metavar="NAME", help="default: iso")
    _add_json(evaluate)
    _add_reading(evaluate)

    train = _command(
        commands,
        "models:train",
        "train a model and register it in MLflow",
        "It becomes the champion only if it beats the present one. Needs the train extra.",
        ["train --quick", "train --recipe seq2seq", "train --set epochs=10 --set seed=2"],
    )
    add = train.add_argument
    add("--recipe", choices=["pointer", "seq2seq"], default="pointer", help="default: pointer, the model that cleans")
    add("--quick", action="store_const", dest="size", const="quick", default="full", help="a run of a few minutes")
    add(
        "--set",
        action="append",
        type=_parameter,
        default=[],
        dest="parameters",
        metavar="NAME=NUMBER",
        help="change a parameter of the recipe; may be repeated",
    )
    _add_config(train)
    _add_json(train)


def _port(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) < 65536):
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 1 to 65535")
    return int(text)


def _add_project(commands: Any) -> None:
    init = _command(
        commands,
        "project:init",
        "make a project folder for scheduled cleaning",
        "Writes datenorm.toml, prefect.yaml, flows/ and data/. A file that exists is kept.",
        ["init", "init my-lake"],
    )
    init.add_argument("folder", nargs="?", type=Path, default=Path(), metavar="FOLDER", help="default: here")

    up = _command(
        commands,
        "project:up",
        "run Prefect, a worker and MLflow for this project",
        "They listen on loopback only, and Ctrl-C stops them all. Needs the flows extra.",
        ["up", "up --prefect-port 4300 --mlflow-port 5001"],
    )
    up.add_argument("--prefect-port", type=_port, default=4200, metavar="PORT", help="default: 4200")
    up.add_argument("--mlflow-port", type=_port, default=5000, metavar="PORT", help="default: 5000")


def build_parser() -> Parser:
    parser = Parser(
        prog="datenorm",
        description='Normalise the date columns of data files, and say "ambiguous" rather than be wrong.',
        epilog="Start with `datenorm clean FILE`. `datenorm COMMAND --help` shows a command's options and examples.",
    )
    parser.add_argument("--version", action="version", version=f"datenorm {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    _add_files(commands)
    _add_texts(commands)
    _add_models(commands)
    _add_project(commands)
    return parser
