"""The kinds of data. A source holds one, and a rule names those that it checks."""

from typing import Literal

Kind = Literal["labelled", "text", "dialogue", "preference", "parallel"]
# What text_0, text_1 and so on hold, in the kinds that have turns.
FIELDS = {
    "dialogue": ("prompt", "response"),
    "preference": ("prompt", "chosen", "rejected"),
    "parallel": ("source", "target"),
}
