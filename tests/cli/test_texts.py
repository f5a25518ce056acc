import shlex
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

import datenorm as package
from datenorm.cli.arguments import build_parser
from datenorm.model.folder import write_card
from datenorm.model.translator import OUTPUT_SYMBOLS

BOOKED = ["25/03/2021", "03/04/2021", "30/06/2021", "", "31/02/2021"]
COMMANDS = ["clean", "plan", "parse", "explain", "evaluate", "train", "init", "up"]


def test_parse_reads_each_text_alone_unless_they_are_one_column(datenorm):
    texts = ["03/04/2021", "25/04/2021"]
    assert [each["iso"] for each in datenorm("parse", "--json", *texts).json] == [None, "2021-04-25"]
    assert [each["iso"] for each in datenorm("parse", "--json", "--together", *texts).json] == [
        "2021-04-03",
        "2021-04-25",
    ]


def test_parse_shows_the_answers_to_an_ambiguous_text(datenorm):
    done = datenorm("parse", "14 mars 2021", "03/04/2021", "caf\udce9")
    lines = [" ".join(line.split()) for line in done.out.splitlines()]
    assert done.code == 0
    assert lines[0] == "14 mars 2021 2021-03-14 ok layout"
    assert lines[2:4] == ["2021-04-03 with --order DMY", "2021-03-04 with --order MDY"]
    assert "not_a_date" in lines[4]


def test_parse_takes_the_configuration_and_a_flag_wins(datenorm):
    Path("datenorm.toml").write_text('order = "DMY"\ncorrections = "fixes.csv"\n')
    Path("fixes.csv").write_text("text,iso\nXmas 21,2021-12-25\n")
    parsed = datenorm("parse", "--json", "03/04/2021", "Xmas 21").json
    assert [(each["iso"], each["reason"]) for each in parsed] == [
        ("2021-04-03", "option"),
        ("2021-12-25", "correction"),
    ]
    assert datenorm("parse", "--json", "03/04/2021", "--order", "MDY").json[0]["iso"] == "2021-03-04"


def test_a_missing_model_gets_one_line(datenorm):
    done = datenorm("parse", "1 May 2020", "--model", "nowhere")
    assert (done.code, done.out, len(done.err.splitlines())) == (1, "", 1)


@pytest.mark.parametrize(("name", "start"), [("why.svg", b"<svg"), ("why.PNG", b"\x89PNG")])
def test_explain_saves_a_picture(datenorm, name, start):
    assert datenorm("explain", "2021年3月14日", "--save", name).code == 0
    assert Path(name).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("arguments", "module", "extra"),
    [(["explain", "1 May 2020", "--save", "why.png"], "resvg_py", "plot"), (["train"], "tensorflow", "train")],
)
def test_a_missing_extra_is_named(datenorm, monkeypatch, arguments, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    done = datenorm(*arguments)
    assert done.code == 2
    assert f"datenorm[{extra}]" in done.err


@pytest.mark.parametrize("to", ["csv", "parquet"])
def test_a_cleaned_cell_is_explained_without_its_input(datenorm, write, to):
    write("a.csv", {"booked": BOOKED})
    datenorm("clean", "a.csv", "--to", to)
    Path("a.csv").unlink()

    def explain(row):
        return datenorm("explain", f"cleaned/a.{to}", "--column", "booked", "--row", row, "--json").json

    cell = explain(1)
    assert (cell["iso"], cell["status"], cell["reason"]) == ("2021-04-03", "ok", "column")
    assert {each["order"]: each["chosen"] for each in cell["readings"]} == {"DMY": True, "MDY": False}
    assert [row["label"] for row in cell["attention"]["rows"]] == ["day", "month", "year"]
    assert "Day first" in " ".join(cell["evidence"])
    assert (explain(3)["status"], explain(3)["attention"]) == ("empty", None)
    assert (explain(4)["text"], explain(4)["reason"]) == ("31/02/2021", "no_such_date")


@pytest.mark.parametrize(
    ("path", "column", "row"),
    [
        ("a.csv", "booked", 0),
        ("cleaned/a.csv", "id", 0),
        ("cleaned/a.csv", "booked", 5),
        ("cleaned/a.csv", "booked", -1),
    ],
)
def test_a_cell_that_is_not_there_gets_one_line(datenorm, write, path, column, row):
    write("a.csv", {"booked": BOOKED})
    datenorm("clean", "a.csv")
    done = datenorm("explain", path, "--column", column, "--row", row)
    assert done.code in (1, 2)
    assert (done.out, len(done.err.splitlines())) == ("", 1)


def test_python_gives_the_attention_of_a_cleaned_cell(datenorm, write):
    write("a.csv", {"booked": BOOKED})
    datenorm("clean", "a.csv")
    rows = package.attention("cleaned/a.csv", "booked", 1).to_pylist()
    starts = {row["field"]: row["weights"].index(max(row["weights"])) for row in rows if row["edge"] == "start"}
    assert (starts["day"], starts["month"], starts["year"]) == (1, 4, 7)
    assert [sum(row["weights"]) for row in rows] == pytest.approx([1] * len(rows), abs=1e-4)
    assert package.attention("cleaned/a.csv", "booked", 3).num_rows == 0


def test_evaluate_counts_and_lists_the_misses(datenorm):
    Path("labels.csv").write_text("was,is\n14 Mar 2021,2021-03-14\n15 Mar 2021,2021-03-16\nsoon,2021-01-01\n")
    arguments = ("evaluate", "labels.csv", "--text-column", "was", "--iso-column", "is")
    assert [datenorm(*arguments, "--json").json[name] for name in ("right", "wrong", "refused")] == [1, 1, 1]
    assert '"15 Mar 2021" → 2021-03-15, not 2021-03-16' in datenorm(*arguments).out


def test_init_lists_what_it_wrote(datenorm):
    written = datenorm("init", "my lake").out.splitlines()
    assert "my lake/datenorm.toml" in written
    assert all(Path(path).exists() for path in written)
    assert datenorm("init", "my lake").out == ""


@pytest.mark.parametrize("command", COMMANDS)
def test_the_examples_in_the_help_are_accepted(capsys, command):
    with pytest.raises(SystemExit):
        build_parser().parse_args([command, "--help"])
    examples = [line for line in capsys.readouterr().out.splitlines() if line.startswith("  datenorm ")]
    assert examples
    for example in examples:
        assert build_parser().parse_args(shlex.split(example.split(">>")[0])[1:]).handler.endswith(command)


@pytest.fixture
def translator(tmp_path):
    """A seq2seq model that needs no training: it writes 1979-05-03 for one text, looking along its first characters."""
    symbols = np.eye(11, dtype=np.float32)[[OUTPUT_SYMBOLS.index(char) for char in "1979-05-03"]]
    answers = {"symbols": symbols[None], "attention": np.eye(10, 30, dtype=np.float32)[None]}
    graph = onnx.helper.make_graph(
        [onnx.helper.make_node("Constant", [], [n], value=onnx.numpy_helper.from_array(v)) for n, v in answers.items()],
        "translator",
        [onnx.helper.make_tensor_value_info("characters", onnx.TensorProto.INT32, [1, 30])],
        [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in answers],
    )
    opset = onnx.helper.make_opsetid("", 15)
    onnx.save(onnx.helper.make_model(graph, opset_imports=[opset], ir_version=8), tmp_path / "model.onnx")
    write_card(tmp_path, {"recipe": "seq2seq"})
    return tmp_path


def test_a_seq2seq_model_parses_and_explains_but_does_not_clean(datenorm, write, translator):
    assert "1979-05-03  ok  translated" in datenorm("parse", "3 May 1979", "--model", translator).out
    shown = datenorm("explain", "3 May 1979", "--model", translator, "--save", "why.svg").out
    assert [line.split().index("█") for line in shown.splitlines() if line.strip().startswith("year")] == [2, 3, 4, 5]
    assert "month 5" in Path("why.svg").read_text(encoding="utf-8")
    assert datenorm("parse", "3 May 1979", "--model", translator, "--order", "DMY").code == 2
    write("a.csv", {"booked": BOOKED})
    done = datenorm("clean", "a.csv", "--model", translator)
    assert (done.code, "invent" in done.err) == (1, True)
