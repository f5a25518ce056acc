"""datenorm.toml: read it, check it, and find what it says about one file and one column."""

import dataclasses
import functools
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from datenorm.errors import UsageError
from datenorm.lake.settings.corrections import check_correction, is_period, load_corrections
from datenorm.lake.settings.paths import anchored, compile_glob, matches
from datenorm.lake.settings.schema import (
    FORMAT_VERSION,
    ColumnChecks,
    ColumnOutput,
    FileOutput,
    Rule,
    Stated,
    TopLevel,
    checked,
    pick,
    read_section,
)
from datenorm.lake.storage.place import digest
from datenorm.reading import ColumnRules, Options
from datenorm.reading.evidence.headers import read_header
from datenorm.reading.judge.saved_rules import overruled, read_rules
from datenorm.reading.options import ROW_OPTIONS
from datenorm.tables import CsvOptions

DEFAULT_FILE = "datenorm.toml"
# These fields are always in the settings digest. Others count only when set, so a new setting rewrites no output.
_ALWAYS_DIGESTED = (
    *("order", "locale", "calendar", "timezone", "century_start", "numbers"),
    *("corrections", "date", "raw", "max_unresolved", "type"),
)


def _required_names(rule: Rule) -> tuple[str, ...]:
    required = rule.stated.get("required", False)
    return () if isinstance(required, bool) else (required,) if isinstance(required, str) else required


def _read_rule(entry: Stated, folder: Path) -> Rule:
    if "column" in entry and (wrong := pick(entry, CsvOptions, FileOutput)):
        raise UsageError(f"{next(iter(wrong))} is about a whole file: move it to a rule without a column")
    if "date" in entry and "column" not in entry:
        raise UsageError('date needs a column: add column = "NAME"')
    rule = read_section(entry, Rule)
    if rule.column and _required_names(rule):
        raise UsageError("required takes no names in a rule with a column: use true or false")
    if own := [key for key in ROW_OPTIONS if rule.column and rule.stated.get(key) == rule.column]:
        raise UsageError(f"{own[0]} is {rule.column!r}, the rule's own column: name another column of the row")
    if path := rule.path and anchored(rule.path, folder):
        compile_glob(path)
    corrections = {text: check_correction(text, iso) for text, iso in rule.corrections.items()}
    decided = None if rule.decided is None else read_rules(rule.decided)
    return dataclasses.replace(rule, path=path, corrections=corrections, decided=decided)


@dataclass(frozen=True)
class ColumnSettings(ColumnOutput, ColumnChecks):
    options: Options
    corrections: dict[str, str]
    date: bool | None = None  # None: discovery decides
    decided: ColumnRules | None = None  # None: the judge decides

    @property
    def fixed_type(self) -> str | None:
        """The type that the column has whatever it holds."""
        return self.type or (str(self.decided.type) if self.decided and self.decided.type else None)


def _digested(record: object, default: object) -> dict[str, Any]:
    kept = {key: value for key, value in vars(record).items() if key in _ALWAYS_DIGESTED or value != vars(default)[key]}
    return msgspec.to_builtins(kept, str_keys=True)


def owners_of(time: str, dated: list[str]) -> list[str]:
    """The date columns that a column of times may belong to: the one that is named like it, or else any."""

    def event(name: str) -> object:
        header = read_header(name)
        return {word for word in header.subject if not read_header(word).clock}, header.side

    return [name for name in dated if event(name) == event(time)] or dated


@dataclass
class Settings:
    """What is stated about one file. Later rules win."""

    rules: list[Rule] = field(default_factory=list)
    only: list[str] | None = None  # the date columns, if the caller names them
    corrections: dict[str, str] = field(default_factory=dict)
    origin: dict[str, str | None] = field(default_factory=dict)  # the files that these came from
    discover: bool = True  # False: only the columns that are named are dates
    time_owner: str | None = None  # the date column that `shared_time` belongs to, once that is known

    @functools.cached_property
    def shared_time(self) -> str | None:
        """The `time_column` that is stated for no column in particular."""
        stated = [rule.stated["time_column"] for rule in self.rules if not rule.column and "time_column" in rule.stated]
        return stated[-1] or None if stated else None

    def named_by(self, *keys: str) -> set[str]:
        """The columns that these row options name."""
        return {name for rule in self.rules for key in keys if (name := rule.stated.get(key))}

    def _owner(self, dated: Iterable[str]) -> str | None:
        time, own = self.shared_time, {rule.column for rule in self.rules if "time_column" in rule.stated}
        names = owners_of(time, [name for name in dated if name not in own and name != time]) if time else []
        if len(names) < 2:
            return next(iter(names), None)
        raise UsageError(
            f"time_column {time!r} may belong to {' or '.join(map(repr, names[:4]))}: "
            "state it in a [[rule]] with that column, or name only that column"
        )

    def giving_time(self, dated: Iterable[str]) -> Settings:
        """A copy in which the file-wide `time_column` is assigned to one of these date columns."""
        return dataclasses.replace(self, time_owner=self._owner(dated))

    @property
    def names_every_date(self) -> bool:
        return bool(self.only) or not self.discover

    @functools.cached_property
    def _time_owner(self) -> str | None:
        if self.time_owner or not self.shared_time or not self.names_every_date:
            return self.time_owner
        ruled = {rule.column: rule.date is not False for rule in self.rules if rule.column}
        return self._owner(self.only or [name for name, date in ruled.items() if date])

    def _row_options(self, column: str | None, stated: Stated) -> Stated:
        """Resolve `time_column` for this column, and drop any row option that names the column itself."""
        own = [rule.stated for rule in self.rules if column and rule.column == column and "time_column" in rule.stated]
        shared = self.shared_time if column and column == self._time_owner else None
        stated = stated | {"time_column": own[-1]["time_column"] if own else shared}
        return {key: value for key, value in stated.items() if not (key in ROW_OPTIONS and value == column)}

    def _merged(self, column: str | None) -> ColumnSettings:
        stated, corrections, date, decided = Stated(), self.corrections, None, None
        for rule in self.rules:
            if rule.column in (None, column):
                required = stated.get("required", False)
                stated, corrections = stated | rule.stated, corrections | rule.corrections
                if not isinstance(stated.get("required", False), bool):
                    stated["required"] = required or column in _required_names(rule)
                decided = rule.decided or decided
                if rule.column and (rule.date is not None or date is None):
                    date = rule.date is not False  # a rule that names a column makes it a date column
        date = column in self.only if self.only else date if self.discover else bool(date)
        if date is None and column in self.named_by("time_column", "timezone_column"):
            date = False  # `140512` is a time there, though it could be a date
        options = Options(**pick(self._row_options(column, stated), Options))
        own = pick(stated, ColumnOutput, ColumnChecks)
        return ColumnSettings(options, corrections, date, decided and overruled(decided, options), **own)

    @functools.cached_property
    def _of_file(self) -> Stated:
        return {key: value for rule in self.rules for key, value in pick(rule.stated, CsvOptions, FileOutput).items()}

    @functools.cached_property
    def _columns(self) -> dict[str | None, ColumnSettings]:
        """None stands for every column that is not named."""
        named = (name for rule in self.rules for name in (rule.column, *_required_names(rule)))
        others = (self.time_owner, *self.named_by(*ROW_OPTIONS))
        return {name: self._merged(name) for name in {None, *named, *others, *(self.only or ())}}

    @functools.cached_property
    def required(self) -> list[str]:
        """The columns that the file must have.

        A `required = true` that names no column covers those that the caller or a rule names as dates.
        """
        own = {rule.column for rule in self.rules if rule.stated.get("required") is True}
        own.update(name for rule in self.rules for name in _required_names(rule))
        return sorted(
            name
            for name, each in self._columns.items()
            if name and ((each.required and (each.date or name in own)) or self._is_fitted(name))
        )

    def _is_fitted(self, name: str) -> bool:
        """Whether saved rules make this column required. With discovery off, a renamed column would go unnoticed."""
        column = self._columns[name]
        waived = any(rule.column in (None, name) and rule.stated.get("required") is False for rule in self.rules)
        return bool(column.date and column.decided) and not (self.discover or waived)

    def column(self, name: str | None) -> ColumnSettings:
        return self._columns.get(name) or self._columns[None]

    @property
    def csv_options(self) -> CsvOptions:
        return CsvOptions(**pick(self._of_file, CsvOptions))

    @property
    def to(self) -> str | None:
        return self._of_file.get("to", FileOutput.to)

    def going_to(self, to: str) -> Settings:
        """A copy with this output format, for inputs that allow only some formats, such as sheets and Delta files."""
        return self if to == self.to else dataclasses.replace(self, rules=[*self.rules, Rule(stated={"to": to})])

    @property
    def allow_drift(self) -> bool:
        return self._of_file.get("allow_drift", FileOutput.allow_drift)

    @functools.cached_property
    def _keys(self) -> dict[str | None, str]:
        file, default = (
            (pick(self._of_file, CsvOptions), self.allow_drift, *filter(None, [self.shared_time])),
            ColumnSettings(Options(), {}),
        )
        return {
            name: digest([file, _digested(each, default) | {"options": _digested(each.options, default.options)}])
            for name, each in self._columns.items()
        }

    def key(self, names: Iterable[str] | None) -> str:
        """A digest of the settings that affect a file with these columns, or with any columns if `names` is None."""
        named = self._keys.keys() - {None} if names is None else self._keys.keys() & {*names, *self.required}
        return digest([self._keys[None], {name: self._keys[name] for name in named}])

    def describe(self) -> dict[str, Any]:
        usual = self.column(None)
        own = {"columns": self.only, "to": self.to, "raw": usual.raw, "max_unresolved": usual.max_unresolved}
        return vars(usual.options) | {"time_column": self.shared_time} | own | self.origin


@dataclass(frozen=True)
class Config:
    path: Path | None = None
    defaults: Stated = field(default_factory=dict)
    rules: list[Rule] = field(default_factory=list)
    corrections_file: Path | None = None
    labelled: Path | None = None
    listed_corrections: dict[str, str] = field(default_factory=dict)  # those of the corrections file
    arguments: Stated = field(default_factory=dict)
    only: list[str] | None = None
    records: str | None = None
    mirror: bool = False
    quarantine: bool | None = None  # None: only the flow holds files back
    discover: bool = True
    _settings: dict[tuple[int, ...], Settings] = field(default_factory=dict, repr=False, compare=False)

    @property
    def corrections(self) -> dict[str, str]:
        """The corrections for training and checking a model. Periods are left out: `2021-Q1` would teach month 1."""
        return {text: iso for text, iso in self.all_corrections.items() if not is_period(iso)}

    @property
    def all_corrections(self) -> dict[str, str]:
        """Those of the file and of every rule."""
        return self.listed_corrections | {text: iso for rule in self.rules for text, iso in rule.corrections.items()}

    def overridden(self, columns: Sequence[str] | None, **arguments: Any) -> Config:
        """With a caller's arguments, which win over the file."""
        # A grid search gives NumPy's numbers.
        plain = {name: value.item() if isinstance(value, np.generic) else value for name, value in arguments.items()}
        arguments = checked({name: value for name, value in plain.items() if value is not None})
        only = [columns] if isinstance(columns, str) else list(columns or ())
        return dataclasses.replace(self, arguments=arguments, only=only or None, _settings={})

    def settings(self, url: str) -> Settings:
        chosen = tuple(index for index, rule in enumerate(self.rules) if not rule.path or matches(rule.path, url))
        if chosen not in self._settings:
            rules = [Rule(stated=self.defaults), *(self.rules[index] for index in chosen), Rule(stated=self.arguments)]
            files = {"config": self.path, "corrections": self.corrections_file}
            origin = {name: str(path) if path else None for name, path in files.items()}
            self._settings[chosen] = Settings(rules, self.only, self.listed_corrections, origin, self.discover)
        return self._settings[chosen]


def parse_config(text: str, path: Path | None = None) -> Config:
    """Parse a configuration. `path` is the file that it came from; without one, it may name no corrections file."""
    import tomllib

    where, folder, rules = str(path or "the rules"), path.parent if path else Path(), []
    try:
        document = tomllib.loads(text)
    except ValueError as error:
        raise UsageError(f"{path or 'the text of the rules'} is not valid TOML: {error}") from None
    try:
        if (version := document.get("format_version", FORMAT_VERSION)) != FORMAT_VERSION:
            raise UsageError(
                f"format_version is {version!r}, and this release reads {FORMAT_VERSION}: upgrade datenorm"
            )
        top = read_section(document, TopLevel)
        if top.corrections and not path:
            raise UsageError("corrections names a file, which only a file may do: list them in a [[rule]]")
        for number, entry in enumerate(top.rule, 1):
            where = f"{path or 'the rules'}: rule {number}"
            rules.append(_read_rule(entry, folder))
    except UsageError as error:
        raise UsageError(f"{where}: {error}") from None
    corrections, labelled = (folder / name if name else None for name in (top.corrections, top.labelled))
    listed = load_corrections(corrections) if corrections else {}
    records = top.records
    if records and "://" not in records:
        records = str(folder / Path(records).expanduser())
    config = Config(path, top.stated, rules, corrections, labelled, listed, discover=top.discover)
    return dataclasses.replace(config, records=records, mirror=top.mirror, quarantine=top.quarantine)


def load_config(path: str | os.PathLike[str] | Config | None = None) -> Config:
    """Read a configuration file; by default ./datenorm.toml, if there is one."""
    if isinstance(path, Config):
        return path
    if not isinstance(path, str | os.PathLike | None):
        raise UsageError(f"config is a {type(path).__name__}: give the path of a TOML file, such as rules.save writes")
    if path is None and not Path(DEFAULT_FILE).exists():
        return Config()
    path = Path(path or DEFAULT_FILE)
    try:
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}: check the path of the configuration") from None
    except ValueError as error:
        raise UsageError(f"{path} is not valid TOML: {error}") from None
    return parse_config(text, path)
