"""Explanations for a terminal. Everything is built as `Text`, so a cell is never read as markup."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from datenorm.report.explanation import Explanation
from datenorm.report.heatmap import COLOURS, FAINTEST, HeatMap
from datenorm.report.text import direction_mark, flags, visible
from datenorm.report.wording import STATUS_COLOURS

SHADES = "░▒▓█"


def _print(lines: Iterator[Text]) -> None:
    # On a closed pipe Rich would exit with a code of its own, so it renders and `print` writes.
    console = Console()
    with console.capture() as capture:
        for line in lines:
            line.rstrip()
            console.print(line, soft_wrap=True)
    print(capture.get(), end="")


def _coloured(explanation: Explanation) -> Text:
    pieces = explanation.pieces
    return Text.assemble(*((visible(text), f"bold {COLOURS[field]}" if field else "") for text, field in pieces))


def _status(explanation: Explanation, width: int = 0) -> tuple[str, str]:
    return explanation.status.ljust(width), STATUS_COLOURS[explanation.status]


def _heading(text: str) -> Iterator[Text]:
    yield Text()
    yield Text(text, "bold")


def _heat_lines(heat: HeatMap) -> Iterator[Text]:
    tokens = [visible(token) for token in heat.tokens]
    widths = [max(1, cell_len(token)) for token in tokens]
    labels = max(len(row.label) for row in heat.rows) + 2
    colours = {index: f"bold {row.colour}" for row in heat.rows for index in row.span}
    header = Text(" " * labels + " ")
    for index, token in enumerate(tokens):
        header.append(" " * (1 + widths[index] - cell_len(token)) + token + direction_mark(token), colours.get(index))
    yield header
    for row in heat.rows:
        line = Text.assemble((row.label.rjust(labels), row.colour), " ")
        for index, (weight, width) in enumerate(zip(row.weights, widths, strict=True)):
            if weight >= FAINTEST:
                line.append(" " + SHADES[min(int(weight * len(SHADES)), len(SHADES) - 1)] * width, row.colour)
            elif index in row.span:
                line.append(" " + "─" * width, row.colour)
            else:
                line.append(" " + "·".center(width), "dim")
        yield line


def _explanation_lines(explanation: Explanation) -> Iterator[Text]:
    if explanation.source:
        yield Text(visible(explanation.source), "dim")
    yield _coloured(explanation)
    yield Text.assemble(
        ("→ ", "dim"),
        (explanation.iso or "no value", "bold"),
        "  ",
        _status(explanation),
        ("  " + explanation.grounds, "dim"),
    )
    for heat in explanation.maps:
        yield from _heading(heat.title)
        yield from _heat_lines(heat)
    if explanation.maps:
        copied = "  ─ copied too" * any(row.span for heat in explanation.maps for row in heat.rows)
        yield Text(f"  · no attention  {SHADES} little to all{copied}", "dim")
    if explanation.readings:
        yield from _heading("Readings weighed")
        for chosen, line in explanation.reading_lines():
            yield Text(f"  {visible(line)}", "" if chosen else "dim")
    yield from _heading("Evidence")
    for sentence in explanation.evidence:
        yield Text(f"  {visible(sentence)}")
    if explanation.rule:
        yield from _heading("To settle it, uncomment the right line and add the rule to datenorm.toml")
        for line in explanation.rule:
            yield Text(f"  {line}")


def print_explanation(explanation: Explanation) -> None:
    _print(_explanation_lines(explanation))


def _parsed_lines(explanations: Sequence[Explanation]) -> Iterator[Text]:
    texts = [_coloured(each) for each in explanations]
    widest_text = max(text.cell_len for text in texts)
    widest_iso = max(len(each.iso or "-") for each in explanations)
    widest_status = max(len(each.status) for each in explanations)
    for text, each in zip(texts, explanations, strict=True):
        iso = (each.iso or "-").ljust(widest_iso)
        why = each.reason if each.iso else f"{each.reason}: {each.evidence[0]}"
        gap = direction_mark(each.text) + " " * (widest_text - text.cell_len + 2)
        yield Text.assemble(text, gap, (iso, "bold"), "  ", _status(each, widest_status), "  ", (why, "dim"))
        for reading in each.choices:
            hint = f"  with {flags(reading.settles)}" if reading.settles else ""
            yield Text.assemble(" " * (widest_text + 2), str(reading.iso), (hint, "dim"))


def print_parsed(explanations: Sequence[Explanation]) -> None:
    """A line for each text, and under an ambiguous one a line for each possible answer."""
    _print(_parsed_lines(explanations))
