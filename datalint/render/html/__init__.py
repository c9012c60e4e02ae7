"""The report as one offline page without scripts, and as a notebook's output."""

from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from markupsafe import Markup

from datalint.audit.outputs import require_suffix, vet
from datalint.audit.plan import Plan
from datalint.audit.run import Audit
from datalint.corpus import atomic
from datalint.render.html.markup import TEMPLATES
from datalint.render.html.summary import summary

if TYPE_CHECKING:
    from datalint.review.review import Review

STYLE = Markup(files(__name__).joinpath("style.css").read_text(encoding="utf-8"))
POLICY = (
    f"default-src 'none'; img-src data:; style-src 'sha256-{b64encode(sha256(STYLE.encode()).digest()).decode()}'; "
    "base-uri 'none'; form-action 'none'"
)


def vet_html(plan: Plan, path: Path) -> None:
    require_suffix(path, "the report is a web page", ".html", ".htm")
    vet([path], plan.inputs)


def write_html(review: "Review", path: Path, by: Sequence[str] = ()) -> None:
    """`by` names columns to group each finding's rows by; with several sources, `file` is always one."""
    from datalint.render.html.evidence import evidence

    audit = review.audit
    vet_html(audit.plan, path)
    page = TEMPLATES.get_template("page.html.jinja").render(
        summary(audit), **evidence(review, by), style=STYLE, policy=POLICY
    )
    with atomic(path) as temporary:
        temporary.write_text(page, encoding="utf-8")


def as_fragment(audit: Audit) -> str:
    """The verdict and the findings, with nothing that would read the data again."""
    return TEMPLATES.get_template("notebook.html.jinja").render(summary(audit), style=STYLE)
