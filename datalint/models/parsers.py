"""Constituency parsers, named as LIBRARY or LIBRARY:MODEL. Each turns texts into Penn Treebank brackets."""

import importlib.metadata
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from datalint.errors import DatalintError
from datalint.models.loading import fingerprint, require
from datalint.models.projection import node, project

Parse = Callable[[list[str]], list[str]]

DEFAULT_MODELS = {"spacy": "en_core_web_sm", "benepar": "benepar_en3", "stanza": ""}
MAX_CHARACTERS = 1000  # of each text
MAX_SENTENCE = 400  # characters given to benepar, which refuses more than 512 sub-words
REVISION = 1  # of the trees that this module and the projection make; part of the cache key


class UnknownLanguageError(DatalintError):
    """The parser was not made for the language of the data."""


@dataclass(frozen=True)
class Parser:
    library: str
    model: str
    language: str

    @classmethod
    def named(cls, name: str | None, language: str) -> Self:
        library, _, model = (name or "spacy").partition(":")
        if library.lower() not in DEFAULT_MODELS:
            raise DatalintError(
                f"unknown parser {name}: choose {', '.join(DEFAULT_MODELS)}, or one of them as NAME:MODEL"
            )
        parser = cls(library.lower(), model or DEFAULT_MODELS[library.lower()], language)
        if parser.library == "spacy":
            parser._require_language("en")
        return parser

    def identity(self) -> str:
        """All that a tree depends on besides the text, found without the cost of loading the parser."""
        model = fingerprint(self.model) if self.model and Path(self.model).is_dir() else _version(self.model)
        return f"trees {REVISION}, {self}, {_version(self.library)}, {model}"

    def load(self) -> Parse:
        """The result takes texts that are not blank, and gives one tree for each."""
        parse = {"spacy": self._spacy, "benepar": self._benepar, "stanza": self._stanza}[self.library]()
        return lambda texts: parse([" ".join(text.split())[:MAX_CHARACTERS].rstrip() for text in texts])

    def _spacy(self) -> Parse:
        spacy = require("spacy", "syntax")
        with self._loading(f"python -m spacy download {self.model}"):
            pipeline = spacy.load(self.model, exclude=["ner", "lemmatizer", "senter", "attribute_ruler"])
        self._require_language(pipeline.lang)
        if not {"tagger", "parser"} <= set(pipeline.pipe_names):
            raise DatalintError(f"the spaCy model {self.model} has no tagger or no dependency parser")
        return lambda texts: [project(document) for document in pipeline.pipe(texts, batch_size=128)]

    def _benepar(self) -> Parse:
        benepar, spacy = require("benepar", "benepar"), require("spacy", "benepar")
        fetch = f"python -c \"import benepar; benepar.download('{self.model}')\""
        with self._loading(fetch), _transformers_4_tokenizers():
            parser = benepar.Parser(self.model)
        self._require_language(parser._language_code or self.language)
        splitter = spacy.blank(self.language if self.language in ("en", "de", "fr", "pl", "sv", "zh") else "xx")
        splitter.add_pipe("sentencizer")

        def readable(span: Any) -> list[Any]:
            # benepar fails on a word that its tokenizer drops whole, such as a zero-width space.
            tokens = [token for token in span if token.text.isprintable() and token.text.strip("\ufffd")]
            return [token for token in tokens if token.idx + len(token) <= span.start_char + MAX_SENTENCE]

        def sentences(document: Any) -> list[Any]:
            return [
                benepar.InputSentence(words=[t.text for t in tokens], space_after=[bool(t.whitespace_) for t in tokens])
                for tokens in map(readable, document.sents)
                if tokens
            ]

        def parse(texts: list[str]) -> list[str]:
            documents = [sentences(document) for document in splitter.pipe(texts)]
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", ".*arg_constraints")
                trees = iter(list(parser.parse_sents(sentence for document in documents for sentence in document)))
            return [node("ROOT", *(str(top) for _ in document for top in next(trees))) for document in documents]

        return parse

    def _stanza(self) -> Parse:
        stanza = require("stanza", "stanza")
        with self._loading(f"python -c \"import stanza; stanza.download('{self.language}')\""):
            pipeline = stanza.Pipeline(
                self.language,
                processors="tokenize,pos,constituency",
                model_dir=self.model or None,
                download_method=None,
                verbose=False,
            )
        if "constituency" not in pipeline.processors:
            raise UnknownLanguageError(
                f"Stanza has no constituency parser for the language of the text, {self.language}"
            )
        return lambda texts: [
            node("ROOT", *(str(top) for sentence in document.sentences for top in sentence.constituency.children))
            for document in pipeline.bulk_process(texts)
        ]

    def _require_language(self, known: str) -> None:
        if known != self.language:
            raise UnknownLanguageError(
                f"the text is in the language '{self.language}', and {self.library} with {self.model} parses '{known}' "
                "here. Name a parser for it with --parser, or give your own parses with --trees"
            )

    @contextmanager
    def _loading(self, fetch: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # each library has its own errors for a missing or damaged model
            reason = next((line for line in str(error).splitlines() if any(map(str.isalpha, line))), "").strip()
            raise DatalintError(
                f"cannot load the {self.library} model {self.model or self.language}: {reason} Install it with: {fetch}"
            ) from error


def _version(package: str) -> str:
    try:
        return importlib.metadata.version(package)
    except (importlib.metadata.PackageNotFoundError, ValueError):
        return ""


@contextmanager
def _transformers_4_tokenizers() -> Iterator[None]:
    """While it loads, benepar asks where the special tokens go, through a method that transformers 5 removed."""
    base = require("transformers", "benepar").TokenizersBackend

    def build_inputs_with_special_tokens(tokenizer: Any, ids: list[int]) -> list[int]:
        sample = tokenizer("a", return_special_tokens_mask=True)
        word = [at for at, special in enumerate(sample["special_tokens_mask"]) if not special]
        return [*sample["input_ids"][: word[0]], *ids, *sample["input_ids"][word[-1] + 1 :]]

    base.build_inputs_with_special_tokens = build_inputs_with_special_tokens
    try:
        yield
    finally:
        del base.build_inputs_with_special_tokens
