"""Writing a run's files to the output folder, without losing anyone's work."""

import itertools
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from reportgen.errors import InputError, PdfUnavailableError, ReportgenError
from reportgen.report.language import Language
from reportgen.runs.manifest import Manifest, adopt, manifest_bytes, manifest_path, read_manifest
from reportgen.runs.output import ALERT, FAILED, Job, Outcome, Output
from reportgen.spec.inputs import input_files
from reportgen.system.files import checksum, refuse_replacing, write_files


@dataclass(frozen=True)
class Publication:
    """All that is to be written. Nothing has been yet."""

    job: Job
    output: Output
    files: dict[Path, bytes]
    kept: dict[Path, Path]
    """For each of our files that someone has edited, where their copy goes."""

    def write(self) -> Outcome:
        write_files(self.files)
        for path, copy in self.kept.items():
            shutil.copymode(path, copy)
        output = self.output
        alerts = [f"Alert: {alert}" for alert in output.alerts]
        failures = [f"No report for '{group}': {why}" for group, why in output.failures.items()]
        status = FAILED if failures else ALERT if alerts else 0
        paths = tuple(self.job.out / name for name in output.files)
        messages = (*alerts, *failures, *self.kept_sentences(Language("en")))
        return Outcome(output.reports.get(""), paths, status, messages)

    def kept_sentences(self, say: Language) -> list[str]:
        return [say("runs.edited", name=p.name, copy=copy.name) for p, copy in self.kept.items()]


def prepare(job: Job, output: Output, archived: Iterable[tuple[str, Path]] = ()) -> Publication:
    """Raises InputError if a file that is not ours is in the way. `archived` is as for `adopt`."""
    refuse_replacing((job.out / name for name in output.files), input_files(job.spec))
    try:
        return _prepare(job, output, archived)
    except OSError as error:
        raise ReportgenError(
            f"Cannot read {error.filename}: {error.strerror}. Close it, or choose another --out."
        ) from error


def _prepare(job: Job, output: Output, archived: Iterable[tuple[str, Path]]) -> Publication:
    manifest = read_manifest(job.out, job.stem)
    if manifest is None:
        manifest = adopt(job.out, job.stem, archived)
    manifest = {name: sums for name, sums in manifest.items() if _exists(job.out / name)}
    new = output.files | _marked_as_stale(job, output, manifest)
    copies, kept, foreign = {}, {}, []
    for name, content in new.items():
        path, ours = job.out / name, manifest.get(name)
        manifest[name] = [checksum(content)]
        if not _exists(path) or (old := path.read_bytes()) == content:
            continue
        if ours is None:
            foreign.append(path)
        elif checksum(old) in ours:
            # After a kill the manifest can be newer than the file, which is then still ours.
            manifest[name].append(checksum(old))
        else:
            kept[path] = _free_name(path)
            copies[kept[path]] = old
    if foreign and not job.overwrite:
        others = f" (and {len(foreign) - 1:,} more)" if len(foreign) > 1 else ""
        raise InputError(
            f"{foreign[0]}{others}: reportgen did not write this file, so it does not replace it. "
            "Move it away, choose another --out, or run once with --overwrite."
        )
    # In this order a kill leaves no edit lost, and no file of ours unlisted.
    files = copies | {manifest_path(job.out, job.stem): manifest_bytes(manifest)}
    return Publication(job, output, files | {job.out / n: c for n, c in new.items()}, kept)


def _exists(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 - never raises.


def _free_name(path: Path) -> Path:
    names = (path.with_name(f"{path.stem}.edited-{n}{path.suffix}") for n in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))


def _marked_as_stale(job: Job, output: Output, manifest: Manifest) -> dict[str, bytes]:
    """The files of groups that this run has no report on, with a line at the top that says so."""
    if not job.spec.by:
        return {}
    from reportgen.writers.stale import STALE_MARKERS

    text, marked = Language(job.spec.language)("runs.index.stale_page"), {}
    for name, ours in manifest.items():
        stem, _, suffix = name.rpartition(".")
        if stem.rpartition("/")[0] == job.stem and stem not in output.stems:
            content = (job.out / name).read_bytes()
            if checksum(content) in ours and suffix in STALE_MARKERS:
                with suppress(PdfUnavailableError):
                    marked[name] = STALE_MARKERS[suffix](content, text)
    return marked
