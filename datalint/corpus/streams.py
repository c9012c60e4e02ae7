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
MAX_INFLATION, INFLATION_GRACE = 500, 256 << 20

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
# What spreadsheets export. Left to choose among all code pages, the detector reads Western text as DOS or Baltic.
LEGACY_ENCODINGS = [
    "cp1252",
    "latin_1",
    "cp1250",
    "cp1251",
    "cp932",
    "gb18030",
    "cp949",
    "cp950",
    "utf_16_le",
    "utf_16_be",
]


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

    def start(self) -> bytes:
        """The first bytes, decompressed but not decoded."""
        return next(self._inflated(), b"")

    def pieces(self) -> Iterator[bytes]:
        """The content as UTF-8, cut anywhere between characters."""
        rest, only_ascii = b"", True
        for index, raw in enumerate(self._inflated()):
            if index == 0:
                self.bom = next((bom for bom in BOMS if raw.startswith(bom)), b"")
                self.encoding, raw = BOMS.get(self.bom, self.encoding), raw[len(self.bom) :]
            if only_ascii and not self.bom and self.encoding == "utf_8":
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
                yield sink.write if self.encoding == "utf_8" else lambda b: sink.write(b.decode().encode(self.encoding))
            except UnicodeEncodeError as error:
                raise DatalintError(
                    f"{self.name} is in {self._label}, which cannot hold {error.object[error.start]!a}; "
                    "save it as UTF-8 first"
                ) from error

    @property
    def _label(self) -> str:
        return self.encoding.upper().replace("_", "-")

    def _inflated(self) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            source: Any = file
            if self.compression:
                import pyarrow as pa

                source = pa.CompressedInputStream(file, self.compression)
            total, most = 0, max(INFLATION_GRACE, MAX_INFLATION * self.path.stat().st_size)
            try:
                while raw := source.read(LATER_READS if total else FIRST_READ):
                    if (total := total + len(raw)) > most:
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
    """The encoding of bytes that follow nothing but ASCII. UTF-8 with a few bad bytes is damaged, not another one."""
    wide = raw.count(0, 0, 1000) > min(len(raw), 1000) / 4
    if not wide:
        text = "" if raw.isascii() else codecs.utf_8_decode(raw, "replace")[0]
        bad = text.count("\ufffd") - raw.count("\ufffd".encode())
        if not bad or len(text) - len(text.encode("ascii", "ignore")) > 3 * bad:
            return "utf_8"
    from charset_normalizer import from_bytes

    lines = raw.splitlines(keepends=True)
    telling = raw if wide else b"".join(line for line in lines[:-1] if not line.isascii()) or lines[-1]
    matches = from_bytes(telling, cp_isolation=LEGACY_ENCODINGS if wide else LEGACY_ENCODINGS[:-2], threshold=0.6)
    # A few pound signs or curly quotes fit several code pages about equally; the commonest is then the best guess.
    if any("cp1252" in match.could_be_from_charset and match.chaos <= matches[0].chaos + 0.2 for match in matches):
        return "cp1252"
    return matches[0].encoding if matches else "utf_8"
