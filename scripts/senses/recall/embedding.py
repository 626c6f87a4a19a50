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
        if download:
            _download(name, revision or None)
        find = partial(_in_cache, name, revision or None)
    tokenizer = find(_TOKENIZER)
    weights = next(filter(None, map(find, _WEIGHTS)), None)
    if tokenizer and weights:
        return _model(name, weights, tokenizer, find(_POOLING))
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


def _in_cache(name: str, revision: str | None, file: str) -> str | None:
    from huggingface_hub import errors, hf_hub_download

    try:
        return hf_hub_download(name, file, revision=revision, local_files_only=True)
    except (errors.EntryNotFoundError, errors.HFValidationError):
        return None


def _download(name: str, revision: str | None) -> None:
    """It asks which files there are, since the client takes a mirror's 404 for a fault of the network."""
    from huggingface_hub import hf_hub_download, list_repo_files

    try:
        offered = list_repo_files(name, revision=revision)
        weights = [file for file in _WEIGHTS if file in offered]
        # The weights come last, so that a download which was cut short leaves no model.
        for file in (_TOKENIZER, _POOLING, *weights[:1]):
            if file in offered:
                hf_hub_download(name, file, revision=revision)
    except Exception as error:  # The classes of a network's errors differ between the client's versions.
        cause = one_line(str(error), _LONGEST_CAUSE)
        raise SensesError(f"The model {name} could not be downloaded: {cause}") from error
