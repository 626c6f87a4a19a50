"""A sentence-embedding model in ONNX form, from a folder or from the model hub's cache."""

import os
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from senses.errors import NotFound, SensesError
from senses.vault import files, places

# In order of preference: the quantised forms are a quarter of the size.
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model_quint8_avx2.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_POOLING = "1_Pooling/config.json"
_MOST_TOKENS = 256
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
    """The model in the folder `name`, or of that name on the hub. Only `download` lets this touch the network."""
    # Both libraries report on their use unless told, before they are imported, not to.
    os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
    tokenizer = _first_file(name, [_TOKENIZER], download)
    weights = tokenizer and _first_file(name, _WEIGHTS, download)
    if not (tokenizer and weights):
        advice = " Check its name and the network." if download and not _is_folder(name) else ""
        raise NotFound(f"The model {name} is missing: it needs {_TOKENIZER} and one of {', '.join(_WEIGHTS)}.{advice}")
    return _model(name, weights, tokenizer, _first_file(name, [_POOLING], download))


@lru_cache(maxsize=1)
def _model(name: str, weights: str, tokenizer: str, pooling: str | None) -> Model:
    try:
        model = Model(name, weights, tokenizer, pooling)
        model.embed("a trial", "query")
    except Exception as error:  # Neither library has an error class of its own.
        raise SensesError(f"The model {name} cannot be loaded: {error}") from error
    return model


def _is_folder(name: str) -> bool:
    return name.startswith(("/", "~"))


def _first_file(name: str, choices: Sequence[str], download: bool) -> str | None:
    if _is_folder(name):
        for file in choices:
            path = os.path.join(places.absolute(name), file)
            if os.path.isfile(path):
                return path
        return None
    from huggingface_hub import hf_hub_download

    for file in choices:
        try:
            return hf_hub_download(name, file, local_files_only=not download)
        except Exception:  # Absent, refused or unreachable, in classes that differ between the client's versions.
            continue
    return None
