"""Fitted rules as a configuration, and back."""

import dataclasses
import re
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
import tomli_w

from datenorm.errors import UsageError
from datenorm.lake.settings.config import ColumnSettings, Config
from datenorm.lake.settings.schema import FORMAT_VERSION
from datenorm.reading import Context, Evidence, Options, decide
from datenorm.reading.judge.rules import ColumnRules, ColumnType, OrderRule
from datenorm.reading.judge.saved_rules import with_row_type

_DEFAULT = ColumnSettings(Options(), {})


def _key(key: str) -> str:
    return key if re.fullmatch(r"\w+", key, re.ASCII) else _value(key)


def _value(value: Any) -> str:
    """On one line, where tomli-w would give each item of a list a line of its own."""
    if isinstance(value, dict):
        return (
            "{ " + ", ".join(f"{_key(key)} = {_value(each)}" for key, each in value.items()) + " }" if value else "{}"
        )
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value, value))}]"
    return tomli_w.dumps({"v": value}).removeprefix("v = ").removesuffix("\n")


def _lines(table: Mapping[str, Any]) -> Iterator[str]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from (f"{key}.{_key(inner)} = {_value(each)}" for inner, each in value.items())
        else:
            yield f"{key} = {_value(value)}"


def _stated(settings: ColumnSettings) -> dict[str, Any]:
    own = {key: value for key, value in vars(settings).items() if key not in ("options", "date", "decided")}
    defaults = vars(_DEFAULT.options) | vars(_DEFAULT)
    return {key: value for key, value in (vars(settings.options) | own).items() if value != defaults[key]}


def _decided(settings: ColumnSettings) -> dict[str, Any]:
    table = msgspec.to_builtins(settings.decided, str_keys=True)
    for rule in table.get("orders", {}).values():
        if rule.get("doubt") == OrderRule().doubt:  # msgspec omits a default text only if it is the same object
            del rule["doubt"]
    if tuple(table.get("time_lengths", ())) == ColumnRules(0).time_lengths:
        table.pop("time_lengths")
    return table


def to_toml(columns: Mapping[str | None, ColumnSettings]) -> str:
    """Fitted rules as TOML. Those of an unnamed column apply to any date column, so discovery stays on for them."""
    lines = [*_lines({"format_version": FORMAT_VERSION} | ({} if None in columns else {"discover": False}))]
    for name, settings in columns.items():
        lines += ["", "[[rule]]", *_lines(({} if name is None else {"column": name}) | _stated(settings))]
        lines += ["[rule.decided]", *_lines(_decided(settings))]
    return "\n".join(lines) + "\n"


def completed(name: str | None, settings: ColumnSettings, usual: ColumnType = ColumnType.DATE) -> ColumnSettings:
    """The settings with `decided` filled in. If nothing was fitted, it comes from the stated options alone."""
    rules = settings.decided or decide(Evidence(), settings.options, Context(name or "")).rules
    rules = msgspec.structs.replace(rules, type=ColumnType(settings.fixed_type or usual))
    rules = rules if settings.type else with_row_type(rules, settings.options)
    return dataclasses.replace(settings, date=True, decided=rules)


def columns_of(config: Config) -> dict[str | None, ColumnSettings]:
    """The date columns that a configuration names. Rules with a `path` are about files, and do not count."""
    settings = config.settings("")
    names: list[str | None] = [
        each.column for each in settings.rules if each.column and settings.column(each.column).date
    ]
    if not names and not config.discover and any(each.decided and not each.column for each in settings.rules):
        where = config.path or "the text"
        raise UsageError(f'{where} has discover = false and names no column: add column = "NAME" to its rule')
    if not names and config.discover:
        if not settings.column(None).decided:
            where = config.path or "the text"
            raise UsageError(f"{where} has no rule with a column and no path: give it to fit as config, and save that")
        names = [None]
    settings = settings.giving_time(dict.fromkeys(filter(None, names)))
    return {name: completed(name, settings.column(name)) for name in names}
