"""Recognizers that transformers runs itself."""

import gc
import itertools
import os
import threading
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from harness import cluster
from harness.errors import Mishap, UsageError
from harness.files import Row
from harness.hub import ModelSource, model_config
from harness.isolated import stop_engines
from harness.recognizers.families import family_of
from harness.recognizers.protocol import Decoding, Utterance
from harness.workers import MODEL_THREADS, Workers

_loaded: dict[tuple[Any, ...], Any] = {}
_loading = threading.Lock()
_this_thread, _turns = threading.local(), itertools.count()  # threads take the GPUs in turn


def has_gpu() -> bool:
    """Without importing torch where it cannot have one, so that a run served from the cache stays quick."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") == "" or not any(
        map(os.path.exists, ("/dev/nvidiactl", "/dev/dxg", "/dev/kfd", "C:/"))
    ):
        return False
    import torch

    return torch.cuda.is_available()


def load_once(kind: type, *arguments: Any) -> Any:
    """One copy of a model per process, whatever the number of threads."""
    with _loading:
        if (kind, *arguments) not in _loaded:
            _loaded[kind, *arguments] = kind(*arguments)
        return _loaded[kind, *arguments]


def unload_models() -> None:
    _loaded.clear()
    stop_engines()
    gc.collect()  # a model refers to itself, so its memory would linger


@dataclass(frozen=True)
class NativeRecognizer:
    source: ModelSource
    decoding: Decoding
    device: str | None = None

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def revision(self) -> str:
        return self.source.revision

    @property
    def identity(self) -> str:
        return self.revision

    @cached_property
    def config(self) -> Row:
        return model_config(self.source)

    @property
    def is_ctc(self) -> bool:
        return any(name.endswith("ForCTC") for name in self.config.get("architectures") or ())

    @cached_property
    def on_gpu(self) -> bool:
        return self.device != "cpu" and (self.device is not None or has_gpu())

    @property
    def precision(self) -> str:
        own = self.config.get("dtype") or self.config.get("torch_dtype") or "float32"
        return self.decoding.precision or (own if self.on_gpu else "float32")

    @property
    def is_whisper(self) -> bool:
        return self.config.get("model_type") == "whisper"

    @property
    def batch_size(self) -> int:
        if self.is_ctc or self.decoding.temperature or self.decoding.attend is not None:
            return 1
        return 32 if self.on_gpu else 16 if self.is_whisper else 1

    def settings(self) -> Row:
        decoding, supported = replace(self.decoding, precision=self.precision), ["precision"]
        if self.is_whisper:
            supported += ["task", "beams", "temperature", "timestamps", "attend"]
        elif decoding.attend is not None:
            raise UsageError(f"--attend needs an encoder-decoder model of Whisper's kind, which {self.name} is not")
        elif not self.is_ctc:
            family = family_of(self.config)
            supported += ["beams", "temperature"] * bool(family.tokens) + ["prompt"] * bool(family.prompt)
            decoding = replace(decoding, prompt=decoding.prompt or family.prompt)
        return decoding.recorded(self.name + ", a CTC model," * self.is_ctc, *supported)

    def _devices(self) -> list[str]:
        from harness.recognizers.torch_models import visible_devices

        return visible_devices(self.device)

    def workers(self, jobs: int | None) -> Workers:
        if self.decoding.temperature:  # sampling draws on one generator per process
            return Workers(jobs, threads=1, gpu=True)
        # Two threads for each GPU: one decodes audio while the other's batch runs.
        return Workers(jobs, threads=2 * len(self._devices()) if self.on_gpu else MODEL_THREADS, gpu=True)

    def load(self) -> Any:
        from harness.recognizers.ctc import CtcModel
        from harness.recognizers.generative import GenerativeModel
        from harness.recognizers.whisper import WhisperModel

        kind, devices = (
            CtcModel if self.is_ctc else WhisperModel if self.is_whisper else GenerativeModel,
            self._devices(),
        )
        if not hasattr(_this_thread, "turn"):
            _this_thread.turn = next(_turns)
        return load_once(kind, self.source, devices[_this_thread.turn % len(devices)], self.precision)

    def prepare(self) -> None:
        if not cluster.in_use.get():
            self.load()

    def ready(self) -> Any:
        """The loaded model, for use in this thread."""
        from harness.recognizers.torch_models import share_cores

        share_cores()
        return self.load()

    def transcribe(self, utterances: list[Utterance]) -> list[str]:
        import torch

        model = self.ready()
        if self.decoding.temperature:
            torch.manual_seed(utterances[0].seed)
        try:
            return list(model.transcribe(utterances, self.decoding))
        except torch.OutOfMemoryError:
            if len(utterances) == 1:
                raise Mishap("the GPU has too little memory for this clip") from None
        torch.cuda.empty_cache()
        half = len(utterances) // 2
        return self.transcribe(utterances[:half]) + self.transcribe(utterances[half:])
