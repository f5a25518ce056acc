"""`parse` and `explain`."""

from argparse import Namespace
from collections.abc import Sequence

from datenorm.cli.arguments import OPTIONS, stated_options
from datenorm.cli.console import Exit, print_json, say
from datenorm.errors import UsageError
from datenorm.lake import load_config, open_output
from datenorm.model import load_model
from datenorm.model.folder import read_card
from datenorm.model_source import find_model
from datenorm.reading import Options, Reader
from datenorm.report.explanation import Explanation, explain_cell, explain_column, explain_translation
from datenorm.tables import format_of


def configured(arguments: Namespace) -> tuple[Options, dict[str, str]]:
    """The options and corrections for texts that are in no file: the flags, over the top level of datenorm.toml."""
    config = load_config(arguments.config)
    stated = {
        name: config.defaults.get(name) if flag is None else flag for name, flag in stated_options(arguments).items()
    }
    return Options(**stated), config.all_corrections


def _explained(arguments: Namespace, columns: list[list[str]]) -> list[Explanation]:
    # Bytes that the locale cannot decode arrive as lone surrogates, which Arrow refuses.
    columns = [[text.encode(errors="replace").decode() for text in column] for column in columns]
    options, corrections = configured(arguments)
    folder, _ = find_model(arguments.model)
    if read_card(folder).get("recipe") == "seq2seq":
        from datenorm.model.translator import load_translator

        _refuse_flags(arguments, OPTIONS, "the seq2seq model takes no options")
        texts = [text for column in columns for text in column]
        return [explain_translation(each) for each in load_translator(folder).translate(texts)]
    reader = Reader(load_model(folder), options.locale, corrections)
    return [each for column in columns for each in explain_column(reader, column, options)]


def _refuse_flags(arguments: Namespace, names: Sequence[str], why: str) -> None:
    for name in names:
        if getattr(arguments, name) is not None:
            raise UsageError(f"leave out --{name.replace('_', '-')}: {why}")


def parse(arguments: Namespace) -> int:
    columns = [arguments.texts] if arguments.together else [[text] for text in arguments.texts]
    explanations = _explained(arguments, columns)
    if arguments.json:
        print_json([each.to_dict(attention=False) for each in explanations])
    else:
        from datenorm.report.terminal.explanations import print_parsed

        print_parsed(explanations)
    return Exit.DONE


def _subject(arguments: Namespace) -> Explanation:
    subject, cell = arguments.subject, (arguments.column, arguments.row)
    if cell == (None, None) and not format_of(subject):
        return _explained(arguments, [[subject]])[0]
    if None in cell:
        raise UsageError(f"to explain a cell of {subject}, give both --column NAME and --row N")
    _refuse_flags(arguments, (*OPTIONS, "model", "config"), "a cleaned cell is explained as it was decided then")
    cleaned = open_output(subject, records=arguments.records or load_config().records)
    return explain_cell(cleaned.cell(*cell, arguments.item), cleaned.report, cleaned.attention(), subject)


def explain(arguments: Namespace) -> int:
    from datenorm.report.html.picture import save_picture
    from datenorm.report.terminal.explanations import print_explanation

    explanation = _subject(arguments)
    if arguments.save:
        save_picture(explanation, arguments.save)
        say(f"saved {arguments.save}")
    if arguments.json:
        print_json(explanation.to_dict(attention=True))
    else:
        print_explanation(explanation)
    return Exit.DONE
