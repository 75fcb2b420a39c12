"""Sentence embeddings from an ONNX model on the CPU."""

import logging
import os
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from factloom.errors import ModelError, UnreachableError
from factloom.models.parallel import in_order

Vector = NDArray[np.float32]

DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"
_WEIGHT_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_WINDOW_TOKENS = 256
_TEXTS_IN_A_JOB = 16


class Embedder:
    """`name` is a model on Hugging Face, or a folder with `tokenizer.json` and ONNX weights."""

    def __init__(self, name: str) -> None:
        self.name = name

    def load(self) -> None:
        _load(self.name)

    def embed(self, texts: Sequence[str], on_done: Callable[[Sequence[str]], None] = lambda texts: None) -> Vector:
        """One vector of length 1 for each text."""
        session, tokenizer = _load(self.name)
        inputs = {node.name for node in session.get_inputs()}

        def embed_one(text: str) -> Vector:
            # Never in a batch: a quantized model's output depends on what else is in it, and an updated
            # index must equal a fresh one.
            ids = np.array([tokenizer.encode(text).ids], dtype=np.int64)
            feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            mean = session.run(None, {name: feed[name] for name in inputs})[0][0].mean(axis=0)
            return np.asarray(mean / max(float(np.linalg.norm(mean)), 1e-9), dtype=np.float32)

        jobs = [texts[at : at + _TEXTS_IN_A_JOB] for at in range(0, len(texts), _TEXTS_IN_A_JOB)]
        done = in_order(lambda job: [embed_one(text) for text in job], jobs, _cores(), on_done)
        return np.array([vector for job in done for vector in job], dtype=np.float32)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _load(name: str) -> tuple[Any, Any]:
    import onnxruntime
    from tokenizers import Tokenizer, Truncation

    weights, vocabulary = _fetch(name, _WEIGHT_FILES), _fetch(name, ("tokenizer.json",))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    try:
        session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        tokenizer = Tokenizer.from_file(vocabulary)
    except Exception as error:  # Both libraries raise bare exceptions from native code.
        raise ModelError(f"cannot load the embedding model {name}; delete {weights} and download it again") from error
    tokenizer.padding = None
    tokenizer.truncation = Truncation(_WINDOW_TOKENS)
    return session, tokenizer.compile()


def _fetch(name: str, choices: Sequence[str]) -> str:
    """The path of the first of these files that the model has. The network is used only if none is on disk."""
    if Path(name).is_absolute():
        found = next((str(Path(name, file)) for file in choices if Path(name, file).is_file()), None)
    else:
        found = _from_hub(name, choices)
    if found is None:
        raise ModelError(f"the embedding model {name} has no {' or '.join(choices)}; give --embedder an ONNX model")
    return found


def _from_hub(name: str, choices: Sequence[str]) -> str | None:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError
    from huggingface_hub.utils.logging import set_verbosity
    from huggingface_hub.utils.tqdm import disable_progress_bars

    set_verbosity(logging.ERROR)
    try:
        for file in choices:
            if isinstance(cached := try_to_load_from_cache(name, file), str):
                return cached
        for file in choices:
            try:
                with disable_progress_bars():
                    return str(hf_hub_download(name, file))
            except RemoteEntryNotFoundError:
                continue
    except Exception as error:  # The hub's client lets the errors of its transport through.
        raise UnreachableError(
            f"cannot download the embedding model {name} from Hugging Face ({type(error).__name__}); check its name "
            "and the network, or give --embedder a folder that holds a copy"
        ) from error
    return None
