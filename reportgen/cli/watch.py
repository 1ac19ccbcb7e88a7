"""`reportgen run --watch`: rebuild in the same warm process whenever an input is saved."""

import time
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import click

from reportgen.errors import ReportgenError
from reportgen.runs.archive.provenance import file_state
from reportgen.spec import Spec
from reportgen.spec.inputs import style_files

_POLL_SECONDS = 0.05
_UNATTENDED = ("history", "alerts", "delivery")

States = dict[Path, tuple[int, int] | None]


def watch(spec_path: Path, load: Callable[[], Spec], build: Callable[[Spec], object]) -> None:
    """Returns on Ctrl-C. Drafts are neither archived nor sent."""
    spec: Spec | None = None

    def inputs() -> States:
        return _states([spec_path, *(_inputs_of(spec) if spec else ())])

    with suppress(KeyboardInterrupt):
        while True:
            # Taken before each file is read, so that a save during the build is not missed.
            seen = inputs()
            try:
                spec = load()
                seen = inputs() | {spec_path: seen[spec_path]}
                build(_draft(spec))
            except ReportgenError as error:
                click.echo(f"Error: {error}", err=True)
            except Exception:  # noqa: BLE001 - the next save may well avoid the fault.
                traceback.print_exc()
            click.echo("Watching for changes. Press Ctrl-C to stop.", err=True)
            _wait_for_save(inputs, seen)


def _draft(spec: Spec) -> Spec:
    if tables := [f"[{name}]" for name in _UNATTENDED if getattr(spec, name)]:
        click.echo(f"Left out while watching: {', '.join(tables)}.", err=True)
    return spec.model_copy(update=dict.fromkeys(_UNATTENDED))


def _inputs_of(spec: Spec) -> list[Path]:
    # A file that is named but missing is watched for too.
    named = filter(None, (spec.data.path, spec.report.logo))
    return [*named, *spec.data.files(), *style_files(spec)]


def _states(paths: Iterable[Path]) -> States:
    return {path: file_state(path) for path in paths}


def _wait_for_save(inputs: Callable[[], States], seen: States) -> None:
    """Until the files differ from `seen` and have stayed as they are for one poll."""
    earlier = seen
    while (current := inputs()) == seen or current != earlier:
        earlier = current
        time.sleep(_POLL_SECONDS)
