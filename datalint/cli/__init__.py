"""The command line. A module here that holds a function of its own name is a command."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from io import TextIOWrapper
from pkgutil import iter_modules
from typing import Annotated, NoReturn

import typer

import datalint
from datalint.errors import DatalintError
from datalint.progress import listener
from datalint.render.progress import Progress
from datalint.render.visible import visible

COULD_NOT_FINISH = 2
COMPLETE = "_DATALINT_COMPLETE"  # set by the shell when it asks for completions


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Exit 0 or 1 as the command decides, and 2 whenever it could not finish."""
    if arguments is None:
        # The process is ours. Sweeping the libraries' objects, as they load and at exit, would slow a small check.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        for stop in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):  # as Ctrl-C, so that it tidies up
            if signal.getsignal(stop) == signal.SIG_DFL:
                signal.signal(stop, signal.default_int_handler)
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: PTH123, SIM115
    try:
        if sys.stdout is None:
            raise DatalintError("standard output is closed")
        if isinstance(sys.stdout, TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        status = _run(sys.argv[1:] if arguments is None else arguments)
        sys.stdout.flush()
    except BaseException as error:  # a Rust panic and a library's own sys.exit are not Exceptions
        complain(error)
        status = COULD_NOT_FINISH
    _release_streams()
    sys.exit(status)


def complain(error: BaseException) -> None:
    if os.environ.get("DATALINT_TRACEBACK"):
        sys.excepthook(type(error), error, error.__traceback__)
    with suppress(OSError):
        sys.stderr.writelines(f"datalint: {visible(line)}\n" for line in _cause(error).split("\n"))


def _run(arguments: Sequence[str]) -> int:
    # Not app(): Typer's own handler exits 1 on a closed pipe, which would read as "poison found".
    command = typer.main.get_command(_app(arguments))
    if instruction := os.environ.get(COMPLETE):
        from datalint.cli.completion import answer

        return answer(command, instruction)
    progress = Progress(sys.stderr)
    token = listener.set(progress)
    try:
        with command.make_context("datalint", list(arguments or ["--help"])) as context:
            command.invoke(context)
    except typer.Exit as stop:
        return stop.exit_code if arguments else COULD_NOT_FINISH
    finally:
        progress.erase()
        listener.reset(token)
    return 0


def _app(arguments: Sequence[str]) -> typer.Typer:
    app = typer.Typer(
        add_completion=False, rich_markup_mode=None, context_settings={"help_option_names": ["-h", "--help"]}
    )
    app.callback()(_root)
    names = [module.name for module in iter_modules(__path__)]
    for name in [name for name in names if name in arguments[:1]] or names:
        if function := getattr(import_module(f"{__name__}.{name}"), name, None):
            app.command(name)(function)
    return app


def _version(asked: bool) -> None:
    if asked:
        typer.echo(f"datalint {datalint.__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Find backdoor poison in NLP training data.

    Exit status: 0 if no finding is an error, 1 if one is, 2 if the command could not finish.
    """


def _cause(error: BaseException) -> str:
    match error:
        case DatalintError():
            return str(error)
        case typer.TyperException():
            context = getattr(error, "ctx", None)
            return error.format_message() + (f" See `{context.command_path} --help`." if context else "")
        case KeyboardInterrupt() | typer.Abort():
            return "interrupted"
        case BrokenPipeError():
            return "standard output was closed before the result was written"
        case OSError(strerror=str(reason)):
            return f"{error.filename}: {reason}" if error.filename else reason
        case _ if isinstance(error, MemoryError) or "Cannot allocate memory" in str(error):  # Polars panics
            return "out of memory"
    return f"unexpected {error!r}; set DATALINT_TRACEBACK=1 for details"


def _release_streams() -> None:
    """Python flushes again as it exits, and would turn a second failure into a traceback and status 120."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
