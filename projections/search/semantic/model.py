"""A sentence embedding model in ONNX form, from the Hugging Face hub or from a folder."""

import hashlib
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
"""The first that exists is used. Eight-bit weights need a third of the memory and time."""
_TOKENS = 256
_CHARACTERS = 16 * _TOKENS


class NoModel(Exception):
    """The message names the cause and the fix."""


def _files(name: str) -> tuple[Path, Path]:
    folder = Path(name).expanduser()
    if folder.is_dir():
        weights = next((folder / each for each in _WEIGHTS if (folder / each).is_file()), None)
        if weights is None or not (folder / "tokenizer.json").is_file():
            raise NoModel(f"{folder} needs tokenizer.json, and one of {', '.join(_WEIGHTS)}")
        return folder / "tokenizer.json", weights
    if folder.is_absolute() or name.startswith("."):
        raise NoModel(f"there is no folder {folder}; check --semantic-model")
    return _from_hub(name, "tokenizer.json"), _from_hub(name, *_WEIGHTS[:2])


def _from_hub(name: str, *choices: str) -> Path:
    """Asks the network only if none of them is in the hub's cache."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError

    for file in choices:
        if isinstance(cached := try_to_load_from_cache(name, file), str):
            return Path(cached)
    for file in choices[:-1]:
        with suppress(EntryNotFoundError):
            return Path(hf_hub_download(name, file))
    return Path(hf_hub_download(name, choices[-1]))


class Model:
    """Any thread may use it."""

    def __init__(self, name: str) -> None:
        try:
            self._load(name)
        except ImportError as error:
            cause = f"{error.name} is not installed; install this package with its `semantic` extra"
            raise NoModel(cause) from error
        except NoModel:
            raise
        except Exception as error:  # The hub and the runtime share no exception type.
            cause = f"the model {name} could not be loaded ({type(error).__name__})"
            raise NoModel(
                f"{cause}; check the network, or give --semantic-model a folder"
            ) from error

    def _load(self, name: str) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        vocabulary, weights = _files(name)
        tokenizer = Tokenizer.from_file(vocabulary)
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=_TOKENS)
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # The agent's own work needs the other cores.
        # Each would keep a copy of something, for a little speed.
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        options.add_session_config_entry("session.disable_prepacking", "1")
        self._session = onnxruntime.InferenceSession(
            str(weights), options, ["CPUExecutionProvider"]
        )
        self._inputs = [each.name for each in self._session.get_inputs()]
        with weights.open("rb") as file:
            self.fingerprint = hashlib.file_digest(file, "sha256").hexdigest()[:16]
        self.width = len(self.embed("width"))

    def embed(self, text: str) -> NDArray[np.float32]:
        """The mean of the tokens' vectors, at length 1. Only the text's start counts."""
        ids = np.array([self._tokenizer.encode(text[:_CHARACTERS]).ids], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        output = self._session.run(None, {name: given[name] for name in self._inputs})[0][0]
        mean = output.mean(axis=0) if output.ndim == 2 else output
        vector: NDArray[np.float32] = mean / np.linalg.norm(mean)
        return vector
