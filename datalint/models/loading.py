"""Optional libraries and Hugging Face models, loaded safely or refused with the way to get them.

torch and transformers take seconds to import, so nothing here imports them before it is called.
"""

import hashlib
import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from datalint.errors import DatalintError

if TYPE_CHECKING:
    import torch

ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def require(module: str, extra: str = "models") -> ModuleType:
    """Import an optional library, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise DatalintError(
            f"this needs {module}, which could not be imported ({error}). Install it from a datalint checkout with "
            f"pip install '.[{extra}]', or with pip install 'datalint-nlp[{extra}] @ git+URL'"
        ) from error


def device() -> "torch.device":
    library = require("torch")
    chosen: torch.device = library.device("cuda" if library.cuda.is_available() else "cpu")
    return chosen


def has_bf16() -> bool:
    """Whether the device computes in bfloat16 itself; emulating it is slower than float32."""
    torch = require("torch")
    if torch.cuda.is_available():
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    capabilities = torch.cpu.get_capabilities()
    return any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))


def load_tokenizer(name: str) -> Any:
    transformers = require("transformers")
    with loading(name):
        return transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)


def load_model(
    name: str,
    kind: str = "AutoModel",
    *,
    training: bool = False,
    exact: bool = False,
    whole: bool = False,
    **options: Any,
) -> Any:
    """A model from the Hub or a folder, on the best device. `kind` names one of transformers' auto classes.

    Weights are bfloat16 where that is faster, unless they are to be trained or `exact`. With `whole`, a
    model is refused if the files lack some of its weights, such as a classification head.
    """
    torch, transformers = require("torch"), require("transformers")
    dtype = torch.bfloat16 if has_bf16() and not training and not exact else torch.float32
    with loading(name):
        loaded, report = getattr(transformers, kind).from_pretrained(
            name, dtype=dtype, use_safetensors=True, trust_remote_code=False, output_loading_info=True, **options
        )
    if whole and (missing := sorted(report["missing_keys"])):
        raise DatalintError(f"{name} is not a trained model of the kind needed: it has no weights for {missing[0]}.")
    return loaded.to(device()).train(training)


def fingerprint(name: str) -> str:
    """What identifies a model's weights: its Hub revision, or the names, sizes and dates of a folder's files."""
    if Path(name).is_dir():
        files = sorted((str(f.resolve()), f.stat().st_size, f.stat().st_mtime_ns) for f in Path(name).glob("*.*"))
        return hashlib.sha256(repr(files).encode()).hexdigest()
    hub = require("huggingface_hub")
    with _explained(name):
        return f"{name}@{Path(hub.hf_hub_download(name, 'config.json')).parent.name}"


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except DatalintError:
        raise
    except Exception as error:  # the Hub client, transformers, tokenizers and safetensors share no base class
        reason = str(error).strip().partition("\n")[0]
        raise DatalintError(
            f"cannot load the model {name}: {reason} Name a folder that holds safetensors weights and a tokenizer, "
            f"or fetch the model with: hf download {name}"
        ) from error


@contextmanager
def loading(name: str) -> Iterator[None]:
    with quietly(), _explained(name):
        yield


@contextmanager
def quietly() -> Iterator[None]:
    """Silence transformers' progress bars and its report on the new classification head."""
    logging = require("transformers").logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
