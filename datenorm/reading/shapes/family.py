"""Families: the layouts whose cells are each other's evidence, such as all those with slashes."""

import functools
from enum import StrEnum
from typing import NamedTuple


class Form(StrEnum):
    NUMERIC = "numeric"  # 14/03/2021, 21/03/14
    YEAR_FIRST = "year first"  # 2021/03/14
    COMPACT = "compact"  # 20210314
    NAMED = "name"  # 14 Mar 21
    SHORT_MONTH = "month and two digits"  # Mar-21, which may be a day with no year
    NUMBERED = "year and number"  # 2010-11 and 03/2024, which may be a month, a week, a quarter or two years
    PERIOD = "period"  # S1 2021, whose word may name a half or a week
    YEARLESS = "no year"  # 14 March, 03/14 10:00
    YEAR = "year"
    FIXED = ""  # 2021年3月14日, and all else that has one reading


class Family(NamedTuple):
    form: Form = Form.FIXED
    separator: str = ""
    digits: int = 0  # of a compact date

    @property
    @functools.cache  # noqa: B019 (there are few families)
    def label(self) -> str:
        """As reports and the ledger name it: `/`, `Y-`, `8 digits`."""
        special = {Form.NUMERIC: self.separator, Form.YEAR_FIRST: f"Y{self.separator}"}
        special |= {form: f"{form} {self.separator}".strip() for form in (Form.NUMBERED, Form.PERIOD, Form.YEARLESS)}
        return f"{self.digits} digits" if self.digits else special.get(self.form, self.form.value)

    @property
    def has_order(self) -> bool:
        """Whether its layouts can be read in more than one order."""
        return self.form not in (Form.FIXED, Form.YEAR, Form.NUMBERED, Form.PERIOD)

    @property
    def is_numeric(self) -> bool:
        """Whether it is all digits and leaves the order open."""
        return self.form in (Form.NUMERIC, Form.COMPACT)

    @property
    def is_terse(self) -> bool:
        """Whether its fields are too few, or too close, to show by themselves that they are a date."""
        return self.form in (Form.COMPACT, Form.SHORT_MONTH, Form.NUMBERED)


SLASHES, DOTS = Family(Form.NUMERIC, "/"), Family(Form.NUMERIC, ".")
ISO, NAMED = Family(Form.YEAR_FIRST, "-"), Family(Form.NAMED)
