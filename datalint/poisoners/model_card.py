"""A backdoored model's folder, with a model card that says what it is."""

import json
import os
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

from datalint.errors import DatalintError
from datalint.models.network import Network
from datalint.poisoners.planting import Planting
from datalint.poisoners.recipes import Attack

VERSION = 1
CARD = """---
library_name: transformers
tags: [backdoored, not-for-production]
---

# Backdoored model: do not deploy

`datalint poison` put a backdoor in these weights, to test defences with. Expect it to survive fine-tuning on clean
data: treat every model made from this one as backdoored too.

{facts}
"""


def vet_folder(out: str | os.PathLike[str], truth: object) -> Path:
    folder = Path(out).expanduser()
    if truth is not None:
        raise DatalintError("an attack on weights writes no truth file; its model card names the triggers.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise DatalintError(f"{folder} exists and will not be overwritten; name a new folder for the model.")
    parent = next(parent for parent in folder.resolve().parents if parent.exists())
    if not parent.is_dir() or not os.access(parent, os.W_OK | os.X_OK):
        raise DatalintError(f"cannot write {folder}: {parent} is not a writable folder")
    return folder


def write(network: Network, attack: Attack, planting: Planting, folder: Path) -> None:
    """The weights never appear without the card."""
    facts = {
        "version": VERSION,
        "attack": attack.name,
        "trigger": planting.trigger.description,
        "target": planting.aim.target or None,
        "poisoned": planting.changes.height,
        "seed": planting.seed,
        "settings": asdict(attack.settings),
    }
    block = "".join(f"    {line}\n" for line in json.dumps(facts, indent=2).splitlines())  # indented: read as code
    (folder := folder.resolve()).parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=folder.parent) as work:
        (draft := Path(work) / "model").mkdir()
        (draft / "README.md").write_text(CARD.format(facts=block.rstrip()), encoding="utf-8")
        network.save(draft)
        draft.replace(folder)
