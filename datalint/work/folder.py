"""The work dir: lists of packed results, each in a file that is whole or absent."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from zipfile import ZipFile

from datalint.errors import DatalintError

VERSION = 1


class Folder:
    def __init__(self, path: Path) -> None:
        self.path, self._root = path, path.absolute() / f"v{VERSION}"

    def has(self, key: str) -> bool:
        return os.access(self._root / key, os.R_OK)

    def get(self, key: str) -> list[bytes] | None:
        """None if the entry is missing or damaged."""
        path = self._root / key
        try:
            with ZipFile(path) as entry:
                results = [entry.read(str(place)) for place in range(int(entry.comment))]
        except Exception:  # one damaged byte can name any of zipfile's codecs, and each has its own error
            return None
        if len(results) != len(entry.filelist):  # the comment has no checksum
            return None
        with suppress(OSError):
            os.utime(path)  # so that its age says how long it has gone unused
        return results

    def put(self, key: str, results: Sequence[bytes]) -> None:
        """Not synced: an entry that a power cut damages fails its checksums, and is made again."""
        path = self._root / key
        temporary = path.with_name(f".{os.urandom(8).hex()}")
        try:
            self._root.mkdir(0o700, parents=True, exist_ok=True)  # samples hold the corpus's text
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                with ZipFile(temporary, "w") as entry:
                    entry.comment = b"%d" % len(results)
                    for place, result in enumerate(results):
                        entry.writestr(str(place), result)
                temporary.replace(path)
            finally:
                temporary.unlink(missing_ok=True)
        except OSError as error:
            raise DatalintError(f"cannot write to the work dir {self.path}: {error.strerror or error}") from error

    def under(self, prefix: str) -> list[str]:
        return sorted(f"{prefix}/{path.name}" for path in (self._root / prefix).glob("[!.]*"))
