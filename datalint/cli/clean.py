"""`datalint clean`."""

from datalint.cli import options
from datalint.cli.request import Request, takes_request


@takes_request()
def clean(request: Request, out: options.OutAsTyped) -> None:
    """Write a corpus without its flagged rows.

    The rows of error-level findings are removed, and the rest is checked again until it passes. Exit status: 0 if the
    output was written, 2 if not.
    """
    request.serve(out)
