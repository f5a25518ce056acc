"""A datenorm.toml that states what a survey found, with each open question as lines to choose from."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate

from datenorm.report.overview import BROKEN_RULE, DRIFT, LIMIT, NEAR_MISS, Question, column_names, extent, in_turns
from datenorm.report.records import Column, Report
from datenorm.report.remedies import Remedy, column_head, commented, correction_line, offered
from datenorm.report.text import clipped, counted, toml_lines, visible
from datenorm.report.wording import TYPES, at_least, decisions, layouts, sentence, tally

PREFACE = "# Written by `datenorm plan`. To answer a question, remove the # before the line that is right."
SHARED = "# An answer holds for every file under its path. If those files differ, copy the rule with narrower paths."
SUGGESTING = "# ? Does another column of the row belong to this one?"
MOST_LINES, MOST_SUGGESTING = 79, 20
MOST_TEXTS, BRIEF_TEXTS = 10, 3
Block = list[str]


def _found_order(columns: list[Column]) -> str | None:
    """The order to state, if stating it changes no cell and turns no assumption into a fact."""
    decided = [each for column in columns for each in column.decisions.orders]
    orders = {each.order for each in decided}
    proven = any(each.reason == "column" for each in decided)
    return orders.pop() if proven and len(orders) == 1 and orders <= {"DMY", "MDY"} else None


class _Rule:
    """The lines of one `[[rule]]`. TOML forbids duplicate keys, so `keys` tracks those already set or offered."""

    def __init__(self, head: list[str]) -> None:
        self.head, self.lines, self.keys = head, list(head), set[str]()


def _suggestions(columns: list[Column]) -> list[Remedy]:
    """Suggested settings such as `time_column` that every file shares and that no question already offers."""
    asked = [each for column in columns for cause in column.causes for each in cause.offers]
    shared = (each for each in columns[0].offers if all(each in column.offers for column in columns))
    return [offered(each) for each in shared if each not in asked and "reference_column" not in each]


def _statement(head: list[str], columns: list[Column]) -> _Rule:
    """The rule for one column, as it was found in each file of a dataset."""
    rule, counts = _Rule(head), Counter[str]()
    for column in columns:
        counts.update(column.counts)
    largest = max(columns, key=lambda column: sum(column.counts.values()))
    rule.lines.append(f"# {TYPES[largest.type].capitalize()}: {tally(counts)}")
    for layout in layouts(largest)[:3]:
        rule.lines += [f"#   {clipped(example.text)} is {example.iso}" for example in layout.examples[:1]]
    rule.lines += [f"# {decision}" for decision in decisions(largest.decisions)]
    stated = {key: value for key, value in largest.options.items() if all(c.options.get(key) == value for c in columns)}
    settings = {**stated, "order": stated.get("order") or _found_order(columns)}
    settings = {key: value for key, value in settings.items() if value is not None}
    rule.lines += toml_lines(settings)
    rule.keys.update(settings)
    if offers := _suggestions(columns):
        rule.lines += [SUGGESTING, *commented(offers)]
        rule.keys.update(name for each in offers for name in each.settings)
    return rule


def _by_head(reports: list[Report]) -> dict[tuple[str, ...], list[Column]]:
    columns: dict[tuple[str, ...], list[Column]] = defaultdict(list)
    # A later rule wins, so a drifting file's rule must come after its dataset's.
    for report in sorted(reports, key=lambda report: bool(report.drift)):
        for column in report.columns:
            columns[tuple(column_head(report, column.name))].append(column)
    return columns


def _suggesting(reports: list[Report]) -> list[Block]:
    """A rule for each column that has suggestions, while they fit in `MOST_SUGGESTING` lines."""
    blocks = [
        [*head, SUGGESTING, *commented(offers)]
        for head, columns in _by_head(reports).items()
        if (offers := _suggestions(columns))
    ]
    sizes = accumulate(len(block) + 1 for block in blocks)
    return [block for block, size in zip(blocks, sizes, strict=True) if size <= MOST_SUGGESTING]


def _asking(question: Question, most_texts: int) -> tuple[Block, set[str]]:
    """A question about cells, and the keys that its answers set."""
    doubt, files = question.doubt, len(question.files)
    keys = {name for answer in doubt.answers for name in answer.settings}
    if doubt.kind == LIMIT:
        return [f"# ? If those stay open: {question.why}.", *commented(doubt.answers)], keys
    columns = f"{column_names(question.columns)}: " * (len(question.columns) > 1)
    lines = [f"# ? {columns}{extent(doubt, files)}. {doubt.why}"]
    texts = [each for each in doubt.texts if doubt.correctable and not each[0].endswith("…")][:most_texts]
    if texts and (more := doubt.distinct - len(texts)) > 0:
        lines[0] += f" The reports have {'at least ' * (not doubt.exact)}{counted(more, 'more text')}."
    lines += [f"# {question.caveat}"] * bool(question.caveat) + commented(doubt.answers)
    for text, count in texts:
        cells = f"{at_least(count, doubt.exact)} cells: " * (count > 1)
        lines.append(f"# {correction_line(text, doubt.kind, cells)}")
    return lines, keys | {f"corrections.{text}" for text, _ in texts}


def _aside(question: Question) -> Block:
    """A rule that is commented out whole, `[[rule]]` line included, as adding it would already answer the question."""
    doubt, files = question.doubt, question.files
    if doubt.kind == NEAR_MISS:
        where = f" in {len(files):,} files" * (len(files) > 1)
        asked = f'Is this a date column too{where}, such as "{clipped(doubt.texts[0][0])}"? {sentence(doubt.why)}'
    else:
        others = f" and {len(files) - 1:,} more" * (len(files) > 1)
        asked = f"{'Drift' if doubt.kind == DRIFT else 'A broken rule'} in {files[0].input}{others}: {doubt.why}"
    return [f"# ? {asked}", *(f"# {line}" for line in question.head), *commented(doubt.answers)]


def _is_answerable(question: Question) -> bool:
    return bool(question.choices) or question.doubt.kind == NEAR_MISS


def _blocks(rules: list[_Rule], questions: list[Question], *, brief: bool) -> Iterator[Block]:
    """Add each question to the last rule with the same path and column, or to a new rule if a key would repeat."""
    last, asides = {tuple(rule.head): rule for rule in rules}, []
    for question in questions:
        if question.doubt.kind in (NEAR_MISS, DRIFT, BROKEN_RULE):
            asides.append(_aside(question))
            continue
        head, (lines, keys) = question.head, _asking(question, BRIEF_TEXTS if brief else MOST_TEXTS)
        rule = last.get(tuple(head))
        if rule is None or not keys.isdisjoint(rule.keys):
            rules.append(rule := _Rule(head))
            last[tuple(head)] = rule
        rule.lines += ["#"] * (not brief and rule.lines != head) + lines
        rule.keys |= keys
    yield from (rule.lines for rule in rules)
    yield from asides


def _text(blocks: list[Block]) -> str:
    return "\n\n".join("\n".join(map(visible, block)) for block in blocks) + "\n"


def full_plan(reports: list[Report], questions: list[Question]) -> str:
    """A rule for each date column of each dataset, and every question."""
    rules = [_statement(list(head), columns) for head, columns in _by_head(reports).items()]
    blocks = list(_blocks(rules, list(filter(_is_answerable, questions)), brief=False))
    undated = dict.fromkeys(report.dataset.glob for report in reports if not report.columns)
    preface = [PREFACE] + [SHARED] * any(len(question.files) > 1 for question in questions)
    return _text([preface, *blocks, *([f"# No date column was found in {path}."] for path in undated)])


def brief_plan(reports: list[Report], questions: list[Question]) -> str:
    """Only the questions: the worst of them, if they do not all fit in `MOST_LINES`."""
    questions = [each for each in questions if _is_answerable(each) and not each.is_consequence]
    likely = in_turns(questions, MOST_LINES // 2)  # a question takes two lines at least
    suggesting = _suggesting(reports)
    for count in range(len(likely), 0, -1):
        blocks = [[PREFACE, SHARED], *_blocks([], in_turns(likely, count), brief=True), *suggesting]
        if left := len(questions) - count:
            more = counted(left, "more question")
            blocks.append([f"# And {more}: plan again once these are answered, or use --verbose."])
        if (text := _text(blocks)).count("\n") <= MOST_LINES:
            return text
    if suggesting:
        return _text([[PREFACE, SHARED], *suggesting])
    return "# Written by `datenorm plan`. No question is open. --verbose states what was found.\n"
