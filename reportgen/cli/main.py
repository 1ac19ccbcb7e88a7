"""The `reportgen` command: its subcommands, and errors as one message and an exit status."""

from importlib import import_module
from typing import Any

import click

from reportgen.errors import ReportgenError
from reportgen.system import workers
from reportgen.system.console import tolerate_any_encoding
from reportgen.version import VERSION

_COMMANDS = ("run", "fit", "predict", "init", "check", "demo", "schedule", "history", "diff")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        return getattr(import_module(f"reportgen.cli.{cmd_name}"), cmd_name)

    def main(self, *arguments: Any, **options: Any) -> Any:
        tolerate_any_encoding()
        return super().main(*arguments, **options)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ReportgenError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(error.exit_status)
        except MemoryError:
            raise click.ClickException(
                "Out of memory. Use fewer terms or rows, or a Parquet file."
            ) from None
        finally:
            workers.stop()


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="reportgen")
def main() -> None:
    """Compare OLS and LASSO models in a report that is fit to send.

    Start with 'reportgen demo', or with 'reportgen init DATA --outcome COLUMN'.
    """
