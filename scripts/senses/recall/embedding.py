"""A sentence-embedding model in ONNX form, from a folder or from the model hub's cache."""

import os
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from senses.errors import NotFound, SensesError
from senses.notes.text import one_line
from senses.vault import files, places

# In order of preference: the quantised forms are a quarter of the size.
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model_quint8_avx2.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_POOLING = "1_Pooling/config.json"
_MOST_TOKENS = 256
_LONGEST_CAUSE = 400
_SHORTEST_VECTOR = 1e-9  # Only so that a vector of zeros is not divided by zero.


class Model:
    def __init__(self, name: str, weights: str, tokenizer: str, pooling: str | None) -> None:
        import onnxruntime

        self.id = f"{name} {os.path.getsize(weights)}"
        self.tokenizer = Tokenizer.from_file(tokenizer)
        self.tokenizer.enable_truncation(_MOST_TOKENS)
        self.tokenizer.no_padding()
        self.session = onnxruntime.InferenceSession(weights, providers=["CPUExecutionProvider"])
        self.inputs = [given.name for given in self.session.get_inputs()]
        self.first_token = bool(pooling and files.read_json(pooling).get("pooling_mode_cls_token"))
        # The e5 family was trained with "query: " or "passage: " before each text.
        self.wants_role = "e5" in os.path.basename(name.rstrip("/")).split("-")

    def embed(self, text: str, role: str) -> NDArray[np.float32]:
        """A unit vector for a "query" or a "passage". On a CPU, padded batches are no quicker than one at a time."""
        if self.wants_role:
            text = f"{role}: {text}"
        ids = np.array([self.tokenizer.encode(text).ids], dtype=np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = self.session.run(None, {name: given[name] for name in self.inputs})[0][0]
        if states.ndim == 1:  # The model has pooled its tokens itself.
            vector = states
        elif self.first_token:
            vector = states[0]
        else:
            vector = states.mean(axis=0)
        length = max(float(np.linalg.norm(vector)), _SHORTEST_VECTOR)
        return np.asarray(vector / length, dtype=np.float32)


def load(name: str, *, download: bool = False) -> Model:
    """The model in the folder `name`, or `name[@revision]` on the hub. Only `download` lets this touch the network."""
    # Both libraries report on their use unless told, before they are imported, not to.
    os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
    if name.startswith(("/", "~")):
        find = partial(_in_folder, places.absolute(name))
    else:
        name, _, revision = name.partition("@")
        find = partial(_from_hub, name, revision or None, download)
    if tokenizer := find(_TOKENIZER):
        pooling = find(_POOLING)  # Before the weights, so that a download which was cut short leaves no model.
        if weights := next(filter(None, map(find, _WEIGHTS)), None):
            return _model(name, weights, tokenizer, pooling)
    raise NotFound(f"The model {name} is missing: it needs {_TOKENIZER} and one of {', '.join(_WEIGHTS)}.")


@lru_cache(maxsize=1)
def _model(name: str, weights: str, tokenizer: str, pooling: str | None) -> Model:
    try:
        model = Model(name, weights, tokenizer, pooling)
        model.embed("a trial", "query")
    except Exception as error:  # Neither library has an error class of its own.
        raise SensesError(f"The model {name} cannot be loaded: {error}") from error
    return model


def _in_folder(folder: str, file: str) -> str | None:
    path = os.path.join(folder, file)
    return path if os.path.isfile(path) else None


def _from_hub(name: str, revision: str | None, download: bool, file: str) -> str | None:
    """None if the model has no such file or, without `download`, if it is not in the cache."""
    from huggingface_hub import errors, hf_hub_download

    try:
        return hf_hub_download(name, file, revision=revision, local_files_only=not download)
    except Exception as error:  # The classes of a network's errors differ between the client's versions.
        is_unreachable = isinstance(error, errors.LocalEntryNotFoundError)
        if not download or (isinstance(error, errors.EntryNotFoundError) and not is_unreachable):
            return None
        cause = one_line(str(error.__cause__ if is_unreachable and error.__cause__ else error), _LONGEST_CAUSE)
        raise SensesError(f"{file} of the model {name} could not be downloaded: {cause}") from error
