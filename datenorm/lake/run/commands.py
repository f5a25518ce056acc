"""Clean files, or survey them: profile each, decide for their datasets, and write each."""

import os
from collections.abc import Callable, Sequence
from typing import Any

from datenorm.lake.discovery.scan import Readers
from datenorm.lake.outputs.folder import open_folder, storage_faults
from datenorm.lake.run.batch import Batch, Map, Progress
from datenorm.lake.run.inputs import Inputs, Source, find_sources
from datenorm.lake.run.jobs import Delivery, Job, RenderHtml, SharedModel
from datenorm.lake.run.publishing import Publisher
from datenorm.lake.run.results import FileResult, Run
from datenorm.lake.settings.config import Config, load_config
from datenorm.lake.storage.place import Place, public_name
from datenorm.model import Model
from datenorm.tables import output_name

ConfigLike = str | os.PathLike[str] | Config | None


def _job(source: Source, config: Config, model: Readers | SharedModel) -> Job:
    settings = config.settings(source.place.url)
    return Job(source, output_name(source.relative, settings.to), settings, model)


def clean(
    inputs: Inputs,
    output: str | os.PathLike[str] = "cleaned",
    *,
    model: Model,
    model_source: dict[str, Any] | None = None,
    render_html: RenderHtml | None = None,
    config: ConfigLike = None,
    columns: Sequence[str] | None = None,
    force: bool = False,
    quarantine: bool = False,
    quiet_seconds: float = 0.0,
    storage_options: dict[str, Any] | None = None,
    map: Map | None = None,
    progress: Progress | None = None,
    on_file: Callable[[FileResult], None] | None = None,
    **options: Any,
) -> Run:
    """Bring `output` up to date with the inputs. A bad file does not raise: the run lists it as failed.

    Args:
        inputs: Files, folders, patterns or URLs.
        columns: The only date columns. By default they are found.
        force: Write every file again, and replace whatever has its output's name.
        quarantine: Send a file that drifts, or has too many unresolved cells, to `_quarantine/`.
        quiet_seconds: Leave a file that changed less long ago for the next run.
        map: Runs `function(job)` for a list of jobs, anywhere and in any order. Only this process publishes.
        progress: Called with the stage, a path, and the bytes done and in all.
        options: Any top-level setting of datenorm.toml. They win over the file.
    """
    config = load_config(config).overridden(columns, **options)
    root = Place.of(output, storage_options)
    described = {
        name: public_name(each) if isinstance(each, str) else each for name, each in (model_source or {}).items()
    }
    described["hash"] = model.hash
    sources, failures = find_sources(inputs, root, storage_options)
    batch = Batch(Delivery(described), map, progress, on_file)
    for failure in failures:
        batch.finish(None, failure)
    if not sources:
        return batch.run()
    with open_folder(root, lambda: progress("waiting", root.name, 0, 0) if progress else None) as folder:
        batch.delivery = Delivery(described, root, folder.staging, render_html, quarantine)
        publisher = Publisher(batch, folder, force=force)
        with storage_faults(root):
            shared = SharedModel.of(model, folder.staging) if map else Readers(model)
        publisher.admit([_job(source, config, shared) for source in sources], quiet_seconds)
        publisher.run()
    return batch.run()


def survey(
    inputs: Inputs,
    *,
    model: Model,
    config: ConfigLike = None,
    columns: Sequence[str] | None = None,
    storage_options: dict[str, Any] | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Run:
    """The reports that cleaning into an empty folder would give. Nothing is written."""
    config, readers = load_config(config).overridden(columns, **options), Readers(model)
    sources, failures = find_sources(inputs, None, storage_options)
    batch = Batch(Delivery({"hash": model.hash}), progress=progress, results=failures)
    jobs = [_job(source._replace(relative=source.place.url), config, readers) for source in sources]
    batch.jobs = {job.relative: job for job in jobs}
    batch.profile(list(batch.jobs.values()), lambda job: job.source.place.url)
    for job, written in batch.write(batch.decide()):
        report = written.report
        unresolved = sum(column["unresolved"] for column in report["columns"])
        counts = {"over_limit": report["over_limit"], "unresolved": unresolved, "drift": report["drift"]}
        batch.finish(job.relative, FileResult(job.source.place.name, "surveyed", **counts, stored_report=report))
    return batch.run()
