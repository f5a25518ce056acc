"""`python -m datenorm.pipeline`: one run of the batch flow, with its defaults, in the current folder."""

import argparse
import sys

from datenorm.errors import DatenormError, UsageError, require_extra
from datenorm.lake import FileResult, Run
from datenorm.lake.outputs.layout import PAGE
from datenorm.pipeline import advice
from datenorm.pipeline.faults import FilesFailed
from datenorm.pipeline.local import local_prefect
from datenorm.report.text import visible


def _run_flow() -> Run:
    require_extra("flows", "The batch flow")
    print("Starting Prefect...", file=sys.stderr)
    with local_prefect():
        from datenorm.pipeline.batch import clean_incoming

        try:
            return clean_incoming()
        except FilesFailed as error:
            return error.run


def _summary(result: FileResult) -> str:
    if not advice.needs_review(result):
        return result.summary()
    report = [f"  Report: {visible(result.sidecars)}/{PAGE}"] if result.sidecars else []
    return "\n".join([advice.outcome(result), *report, advice.fix(result), ""])


def main() -> int:
    argparse.ArgumentParser(
        "python -m datenorm.pipeline", description="Clean data/incoming into data/cleaned."
    ).parse_args()
    try:
        run = _run_flow()
    except KeyboardInterrupt:
        return 130
    except (DatenormError, OSError) as error:
        print(f"datenorm: {visible(error)}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    for result in run.files:
        print(_summary(result))
    print(*map(advice.without_flags, run.notes()), run.totals(), sep="\n")
    return run.exit_code


if __name__ == "__main__":
    sys.exit(main())
