"""The list of commands, and how a failure becomes one line and an exit code."""

import atexit
import gc
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

import eqscout
from eqscout.cli.ask import ask
from eqscout.cli.bench import bench
from eqscout.cli.discover import discover
from eqscout.cli.export import export, show
from eqscout.cli.fit import fit
from eqscout.cli.output import ExitCode, printable
from eqscout.cli.predict import predict
from eqscout.cli.report import report
from eqscout.cli.setup import change, init
from eqscout.cli.status import recommend, status
from eqscout.cli.tell import correct, tell, withdraw
from eqscout.errors import EqscoutError, InputError

_OBJECTS_BETWEEN_COLLECTIONS = 100_000

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    discover,
    fit,
    predict,
    show,
    init,
    ask,
    tell,
    status,
    report,
    recommend,
    correct,
    withdraw,
    change,
    export,
    bench,
):
    # Otherwise a negative value would be taken for an option.
    app.command(context_settings={"ignore_unknown_options": command in (tell, correct)})(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"eqscout {eqscout.__version__}")
        raise typer.Exit


@app.callback(context_settings={"help_option_names": ["-h", "--help"]})
def _eqscout(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Find the formula behind an experiment from as few measurements as possible."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit code."""
    if arguments is None:
        _collect_less_often()
    given = list(sys.argv[1:] if arguments is None else arguments)
    try:
        return int(app(given or ["--help"], prog_name="eqscout", standalone_mode=False) or 0)
    except typer.TyperException as error:
        return _fail(error.format_message(), error.exit_code)
    except InputError as error:
        return _fail(str(error), ExitCode.BAD_INPUT)
    except EqscoutError as error:
        return _fail(str(error), ExitCode.FAILED)
    except MemoryError:
        return _fail("There is not enough memory. Use fewer rows or columns.", ExitCode.FAILED)


def _collect_less_often() -> None:
    """Looking for garbage among the libraries' objects would take a quarter of a short command's time."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


def _fail(message: str, code: int) -> int:
    line = " ".join(part.strip() for part in message.splitlines())
    print(f"Error: {printable(line)}", file=sys.stderr)
    return int(code)
