"""What a run shows in the terminal."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from reportgen.pipeline.report import Report
from reportgen.report.document import Document, Table
from reportgen.report.language import Language
from reportgen.report.sections.context import Context
from reportgen.report.sections.findings import finding_message
from reportgen.system import progress

_QUIET_SECONDS = 2.0


@contextmanager
def progress_bar() -> Iterator[None]:
    """On a terminal, once the work has proved long."""
    if not sys.stderr.isatty():
        yield
        return
    latest = ["Starting", 0.0]
    done = threading.Event()

    def listen(description: str, share_done: float) -> None:
        latest[:] = description, share_done

    def show() -> None:
        if done.wait(_QUIET_SECONDS):
            return
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

        columns = BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("", total=1)
            while not done.wait(0.1):
                bar.update(task, description=str(latest[0]), completed=latest[1])  # type: ignore[arg-type]

    thread = threading.Thread(target=show, daemon=True)
    with ExitStack() as stack:
        stack.callback(progress.listener.reset, progress.listener.set(listen))
        stack.callback(thread.join)
        stack.callback(done.set)
        thread.start()
        yield


def scoreboard_text(document: Document) -> str:
    from rich.cells import cell_len

    tables = (b for b in document.blocks() if isinstance(b, Table) and b.id == "table-scoreboard")
    if not (table := next(tables, None)):
        return ""
    lines: list[list[str]] = [[cell.text for cell in table.header[-1]]]
    for group in table.body:
        lines += [[group.title]] if group.title else []
        lines += [[cell.text + cell.mark for cell in row] for row in group.rows]
    lines = [[_printable(text) for text in row] for row in lines]
    full = [row for row in lines if len(row) == len(lines[0])]
    widths = [max(map(cell_len, column)) for column in zip(*full, strict=True)]

    def laid_out(row: list[str]) -> str:
        gaps = [" " * (width - cell_len(text)) for text, width in zip(row, widths, strict=False)]
        cells = [row[0] + gaps[0], *map(str.__add__, gaps[1:], row[1:])]
        return "  ".join(cells).rstrip()

    return "\n".join(map(laid_out, lines)) + "\n\n"


def warning_lines(report: Report) -> list[str]:
    """With the advice for the author, which a report for readers leaves out."""
    context = Context(report.analysis, report.spec, Language(report.spec.language))
    warnings = (found for found in report.analysis.findings if found.severity == "warning")
    return [f"Warning: {_printable(finding_message(found, context))}" for found in warnings]


def _printable(text: str) -> str:
    """Names are the user's text, and must not drive the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
