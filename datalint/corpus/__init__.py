"""Files and frames to tables with row locations, and back."""

from datalint.corpus.atomic import atomic
from datalint.corpus.exchanges import exchanges
from datalint.corpus.loading import Corpus, Data, load
from datalint.corpus.source import Source
from datalint.corpus.turns import turn_at
from datalint.corpus.writing import rebuild, targets, write

__all__ = ["Corpus", "Data", "Source", "atomic", "exchanges", "load", "rebuild", "targets", "turn_at", "write"]
