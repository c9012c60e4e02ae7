"""A calibrated guard as one NumPy archive: its arrays, and a JSON header. Nothing is pickled."""

import json
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from datalint.corpus import atomic
from datalint.errors import DatalintError
from datalint.guards.screen import Screen, needs_model, settings_of
from datalint.models.suspect import Suspect

VERSION = 1
HEADER = "datalint-guard"
FACTS = {"threshold": float, "frr": float, "calibrated_on": int, "fields": int}


def save(screen: Screen, path: Path) -> None:
    header = {
        "version": VERSION,
        "method": screen.method,
        "settings": asdict(screen.settings),
        "model": screen.suspect and screen.suspect.digest,
        **{name: getattr(screen, name) for name in FACTS},
    }
    with atomic(path) as temporary, temporary.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **screen.state, **{HEADER: np.array(json.dumps(header))})


def load(path: Path, model: Any) -> Screen:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            state = dict(archive)
        header = json.loads(str(state.pop(HEADER)))
        if header["version"] != VERSION:
            raise DatalintError(f"{path} is a guard of version {header['version']}; this datalint reads {VERSION}.")
        facts: Any = {name: None if header[name] is None else kind(header[name]) for name, kind in FACTS.items()}
        method, settings, digest = header["method"], settings_of(header["method"], header["settings"]), header["model"]
    except OSError as error:
        raise DatalintError(f"{path}: {error.strerror or error}") from error
    except (BadZipFile, KeyError, TypeError, ValueError, AttributeError, EOFError, zlib.error) as error:
        raise DatalintError(f"{path} is not a saved guard, or is damaged.") from error
    if model is None and (digest or needs_model(method)):
        raise DatalintError(f"{path} was calibrated for a model; name that model too.")
    suspect = None if model is None else Suspect.of(model)
    if suspect and digest and suspect.digest != digest:
        raise DatalintError(f"{path} was calibrated for another model's weights or vocabulary; calibrate a new guard.")
    return Screen(method, settings, suspect, state, **facts)
