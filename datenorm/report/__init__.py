"""Views for people: the summary, report.html, the plan and explanations."""

from datenorm.report.page import render_html
from datenorm.report.plan import render_plan
from datenorm.report.summary import outcome_text, summary, totals
from datenorm.report.text import visible
from datenorm.report.wording import verdict

__all__ = ["outcome_text", "render_html", "render_plan", "summary", "totals", "verdict", "visible"]
