"""`datalint completion`."""

from typing import Annotated, Any, Literal

import typer

from datalint.cli import COMPLETE


def completion(
    context: typer.Context, shell: Annotated[Literal["bash", "zsh", "fish"], typer.Argument(metavar="SHELL")]
) -> None:
    """Print the completion script for bash, zsh or fish.

    For bash, put this in ~/.bashrc: eval "$(datalint completion bash)"
    """
    answer(context.find_root().command, f"source_{shell}")


def answer(command: Any, instruction: str) -> int:
    from typer.completion import completion_init, shell_complete  # type: ignore[attr-defined]

    completion_init()
    return shell_complete(command, {}, "datalint", COMPLETE, instruction)
