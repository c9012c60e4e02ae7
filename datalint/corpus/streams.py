"""Files to UTF-8 and back, through their compression and encoding."""

import codecs
import gzip
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from datalint.errors import DatalintError

FIRST_READ, LATER_READS = 1 << 20, 4 << 20
BUFFER = 1 << 20  # a decompressor asks for little at a time, and each read from an object store is a request
MAX_RECORD = 64 << 20
LONGEST_LINE = MAX_RECORD + (1 << 20)  # so that a longer line is refused and not cut
MAX_INFLATION, INFLATION_GRACE = 200, 256 << 20

COMPRESSIONS = {
    "gzip": rb"\x1f\x8b",
    "zstd": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
    "bz2": rb"BZh[1-9](1AY&SY|\x17rE8P)",
}
BOMS = {
    codecs.BOM_UTF32_LE: "utf_32_le",
    codecs.BOM_UTF32_BE: "utf_32_be",
    codecs.BOM_UTF16_LE: "utf_16_le",
    codecs.BOM_UTF16_BE: "utf_16_be",
    codecs.BOM_UTF8: "utf_8",
}
# Given more code pages to choose from, charset-normalizer takes Western text with a few pound signs for Cyrillic.
WESTERN = ["cp1252", "latin_1"]


class EncodingError(ValueError):
    """Bytes that are not text; `good` is the text just before them."""

    def __init__(self, cause: str, good: bytes) -> None:
        super().__init__(cause)
        self.good = good


class Stream:
    """A text file that can be read any number of times."""

    def __init__(self, name: str, path: Path, magic: bytes) -> None:
        self.name, self.path = name, path
        self.compression = next((codec for codec, start in COMPRESSIONS.items() if re.match(start, magic)), None)
        self.encoding, self.bom = "utf_8", b""
        self.span: tuple[int, int] | None = None  # only the lines that start in this range of bytes, all in UTF-8
        self.lines = 0  # that the span held

    def start(self) -> bytes:
        """The first bytes, decompressed but not decoded."""
        return next(self._inflated(), b"")

    def pieces(self) -> Iterator[bytes]:
        """The content as UTF-8, cut anywhere between characters."""
        rest, only_ascii = b"", True
        for index, raw in enumerate(self._spanned() if self.span else self._inflated()):
            if index == 0 and not (self.span and self.span[0]):
                self.bom = next((bom for bom in BOMS if raw.startswith(bom)), b"")
                self.encoding, raw = BOMS.get(self.bom, self.encoding), raw[len(self.bom) :]
            if only_ascii and not (self.bom or self.span) and self.encoding == "utf_8":
                self.encoding = _encoding(raw)
            only_ascii = only_ascii and raw.isascii()
            if self.encoding == "utf_8" and not rest and raw.isascii():
                yield raw
                continue
            raw, decoder = rest + raw, codecs.getincrementaldecoder(self.encoding)()
            try:
                text = decoder.decode(raw)
            except UnicodeDecodeError as error:
                cause = f"byte 0x{raw[error.start]:02x} is not valid {self._label}; save the file as UTF-8"
                raise EncodingError(cause, raw[: error.start].decode(self.encoding, "replace").encode()) from error
            rest = decoder.getstate()[0]
            yield raw[: len(raw) - len(rest)] if self.encoding == "utf_8" else text.encode()
        if rest:
            raise EncodingError(f"the file ends inside a {self._label} character, so it is cut short", b"")

    @contextmanager
    def writer(self, out: Path, compression: str | None) -> Iterator[Callable[[bytes], object]]:
        """A function that takes UTF-8, and writes it in this file's encoding."""
        with compressed(out, compression) as sink:
            sink.write(self.bom)
            try:
                # The encoding may come to light only as the copy reads on.
                yield lambda b: sink.write(b if self.encoding == "utf_8" else b.decode().encode(self.encoding))
            except UnicodeEncodeError as error:
                raise DatalintError(
                    f"{self.name} is in {self._label}, which cannot hold {error.object[error.start]!a}; "
                    "save it as UTF-8 first"
                ) from error

    @property
    def _label(self) -> str:
        return self.encoding.upper().replace("_", "-")

    def extent(self) -> tuple[int, int]:
        """The span, with each end moved on to the start of a line."""
        assert self.span
        with self.path.open("rb") as file:
            start, stop = (end and file.seek(end - 1) + len(file.readline(LONGEST_LINE)) for end in self.span)
        return start, stop

    def _spanned(self) -> Iterator[bytes]:
        (start, stop), lines = self.extent(), 0
        with self.path.open("rb") as file:
            file.seek(start)
            while raw := file.read(min(stop - file.tell(), LATER_READS)):
                lines += raw.count(b"\n")
                yield raw
        self.lines = lines

    def _inflated(self) -> Iterator[bytes]:
        with self.path.open("rb", buffering=BUFFER) as file:
            source: Any = file
            if self.compression:
                import pyarrow as pa

                source = pa.CompressedInputStream(file, self.compression)
            total = 0
            try:
                while raw := source.read(LATER_READS if total else FIRST_READ):
                    if (total := total + len(raw)) > max(INFLATION_GRACE, MAX_INFLATION * file.tell()):
                        raise DatalintError(
                            f"{self.name} inflates past the limit of {MAX_INFLATION} times its size; "
                            "if that is intended, decompress it first"
                        )
                    yield raw
            except OSError as error:
                if not self.compression:
                    raise
                raise DatalintError(
                    f"{self.name}: the {self.compression} data is cut short or corrupt ({error})"
                ) from error


@contextmanager
def compressed(out: Path, compression: str | None) -> Iterator[Any]:
    with ExitStack() as stack:
        sink: Any = stack.enter_context(out.open("wb"))
        if compression == "gzip":
            sink = stack.enter_context(gzip.GzipFile("", "wb", compresslevel=6, fileobj=sink, mtime=0))
        elif compression:
            import pyarrow as pa

            sink = stack.enter_context(pa.CompressedOutputStream(sink, compression))
        yield sink


def _encoding(raw: bytes) -> str:
    """Valid UTF-8 is never put to a guess: charset-normalizer takes a run of invisible characters for noise."""
    try:
        codecs.utf_8_decode(raw)
    except UnicodeDecodeError:
        from charset_normalizer import from_bytes

        telling = b"\n".join(line for line in raw.splitlines() if not line.isascii())
        if match := from_bytes(telling, cp_isolation=WESTERN, threshold=0.5).best():
            return match.encoding
    return "utf_8"
