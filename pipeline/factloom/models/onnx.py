"""Sentence embeddings from an ONNX model on the CPU."""

import mmap
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from factloom.core.caches import shared_cache
from factloom.core.records import in_parts
from factloom.errors import ModelError, UnreachableError
from factloom.models.embedder import OnDone, Vector, normalized
from factloom.models.parallel import in_order

_WEIGHT_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
# How a graph names a file of weights: the key "location", and a value after its length, in Protocol Buffers.
_LOCATION = re.compile(rb"\x0a\x08location\x12([\x01-\x7f])")
_INPUTS = {"input_ids", "attention_mask", "token_type_ids", "position_ids"}
_WINDOW_TOKENS = 256
_TEXTS_IN_A_JOB = 16


class OnnxEmbedder:
    """`name` is a model on Hugging Face, or a folder with `tokenizer.json` and ONNX weights."""

    def __init__(self, name: str) -> None:
        self.name = name

    def load(self) -> None:
        _load(self.name)

    def embed(self, texts: Sequence[str], on_done: OnDone = lambda texts: None) -> Vector:
        jobs = list(in_parts(texts, _TEXTS_IN_A_JOB))
        self.load()
        done = in_order(lambda job: [self._embed(text, "passage") for text in job], jobs, _cores(), on_done)
        return np.array([vector for job in done for vector in job], dtype=np.float32)

    def embed_questions(self, texts: Sequence[str]) -> Vector:
        return np.array([self._embed(text, "query") for text in texts])

    def _embed(self, text: str, role: str) -> Vector:
        """Never in a batch: a quantized model's output depends on what else is in it, and updates must be exact."""
        session, tokenizer = _load(self.name)
        family = re.split(r"[\W_]+", Path(self.name).name.lower())
        ids = np.array([tokenizer.encode(f"{role}: {text}" if "e5" in family else text).ids], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        feed["position_ids"] = np.arange(ids.shape[1], dtype=np.int64)[None]
        output = session.run(None, {node.name: feed[node.name] for node in session.get_inputs()})[0][0]
        # E5 models are trained with those prefixes, and BGE models to sum a text up in its first token.
        return normalized(output if output.ndim == 1 else output[0] if "bge" in family else output.mean(axis=0))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@shared_cache()
def _load(name: str) -> tuple[Any, Any]:
    import onnxruntime
    from tokenizers import Tokenizer, Truncation

    weights, vocabulary = _fetch(name, _WEIGHT_FILES), _fetch(name, ("tokenizer.json",))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    if external := _external_weights(name, weights):
        # They are handed over in memory, as the runtime refuses the links by which the hub's cache holds its files.
        contents = list(external.values())
        options.add_external_initializers_from_files_in_memory(list(external), contents, list(map(len, contents)))
    try:
        session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        tokenizer = Tokenizer.from_file(vocabulary)
    except Exception as error:  # Both libraries raise bare exceptions from native code.
        raise ModelError(f"cannot load the embedding model {name}; delete {weights} and download it again") from error
    for unknown in sorted({node.name for node in session.get_inputs()} - _INPUTS):
        raise ModelError(f"{name} wants the input {unknown}; use a model that was exported for feature extraction")
    tokenizer.padding = None
    tokenizer.truncation = Truncation(_WINDOW_TOKENS)
    return session, tokenizer.compile()


def _external_weights(name: str, weights: str) -> dict[str, Any]:
    """The files beside a graph that hold its weights, as a model of over 2 GB needs, each mapped into memory."""
    graph = _mapped(weights)
    places = {bytes(graph[found.end() : found.end() + found[1][0]]) for found in _LOCATION.finditer(graph)}
    folder = "onnx/" if Path(weights).parent.name == "onnx" else ""
    files = {}
    for place in sorted(place.decode(errors="replace") for place in places):
        if Path(place).is_absolute() or ".." in Path(place).parts:
            raise ModelError(f"the embedding model {name} names weights outside its folder; export it again")
        files[place] = _mapped(_fetch(name, (folder + place, place) if folder else (place,)))
    return files


def _mapped(path: str) -> Any:
    try:
        with Path(path).open("rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    except (OSError, ValueError) as error:
        raise ModelError(f"cannot read {path} ({error}); delete it and download it again") from error


def _fetch(name: str, choices: Sequence[str]) -> str:
    """The path of the first of these files that the model has. The network is used only if none is on disk."""
    if Path(name).is_absolute():
        found = next((str(Path(name, file)) for file in choices if Path(name, file).is_file()), None)
    else:
        found = _from_hub(name, choices)
    if found is None:
        raise ModelError(
            f"the embedding model {name} has no {' or '.join(choices)}; check its name, and that it is an ONNX model"
        )
    return found


def _from_hub(name: str, choices: Sequence[str]) -> str | None:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError
    from huggingface_hub.utils.tqdm import disable_progress_bars

    try:
        for file in choices:
            if isinstance(cached := try_to_load_from_cache(name, file), str):
                return cached
        for file in choices:
            try:
                with disable_progress_bars():
                    return str(hf_hub_download(name, file))
            except EntryNotFoundError as error:
                # A mirror's plain 404 comes wrapped as if the network had failed.
                if getattr(getattr(error.__cause__, "response", None), "status_code", None) != 404:
                    raise
    except Exception as error:  # The hub's client lets the errors of its transport through.
        raise UnreachableError(
            f"cannot download the embedding model {name} from Hugging Face ({type(error).__name__}); check its name "
            "and the network, or give --embedder a folder that holds a copy"
        ) from error
    return None
