"""Recognizers that transformers runs itself."""

import itertools
import os
import threading
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

from harness.errors import TransientSkip, UsageError
from harness.execution import cluster
from harness.execution.loaded import load_once, make_room_for
from harness.execution.model_hub import ModelSource, generation_settings, model_config
from harness.execution.workers import MODEL_THREADS, Workers
from harness.files import Row
from harness.recognizers.model_families import Family, family_of
from harness.recognizers.protocol import Decoding, Utterance
from harness.recognizers.whisper_settings import is_incomplete

_this_thread, _turns = threading.local(), itertools.count()  # threads take the GPUs in turn


def has_gpu() -> bool:
    """Without importing torch where it cannot have one, so that a run served from the cache stays quick."""
    if cluster.in_use.get():
        return cluster.has_gpus()
    if os.environ.get("CUDA_VISIBLE_DEVICES") == "" or not any(
        map(os.path.exists, ("/dev/nvidiactl", "/dev/dxg", "/dev/kfd", "C:/"))
    ):
        return False
    import torch

    return torch.cuda.is_available()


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
    def family(self) -> Family:
        return family_of(self.config)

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
    def gives_likelihoods(self) -> bool:
        return self.is_ctc or self.is_whisper or self.family.scored_by is not None

    @property
    def batch_size(self) -> int:
        if self.is_ctc or self.decoding.temperature or self.decoding.attend is not None:
            return 1
        if self.is_whisper or self.family.batches:
            return 32 if self.on_gpu or self.is_whisper else 8
        return 1

    def settings(self) -> Row:
        decoding, supported = replace(self.decoding, precision=self.precision), ["precision"]
        if self.is_whisper:
            if decoding.beams > 1 and decoding.temperature:
                raise UsageError(f"{self.name} samples with one beam only; give --beams or --temperature, not both")
            supported += ["task", "beams", "temperature", "timestamps", "attend"]
        elif decoding.attend is not None:
            raise UsageError(f"--attend needs an encoder-decoder model of Whisper's kind, which {self.name} is not")
        elif not self.is_ctc:
            family = self.family
            supported += [] if family.only_greedy else ["beams", "temperature"]
            supported += ["prompt"] if family.takes_prompt else []
            decoding = replace(decoding, prompt=decoding.prompt or family.prompt)
        return decoding.recorded(f"{self.name}, a CTC model," if self.is_ctc else self.name, *supported)

    def decoder(self, language: str) -> Row:
        if self.is_whisper:
            revision = 2 if is_incomplete(generation_settings(self.source)) else 1
        else:
            revision = 1 if self.is_ctc else self.family.revision(language)
        return {"revision": revision, "transformers": version("transformers")}

    def _devices(self) -> list[str]:
        from harness.recognizers.torch_models import visible_devices

        return visible_devices(self.device)

    def workers(self, jobs: int | None) -> Workers:
        if self.decoding.temperature:  # sampling draws on one generator per process
            return Workers(jobs, threads=1, gpu=True)
        if self.on_gpu:  # two threads for each GPU: one decodes audio while the other's batch runs
            gpus = 1 if cluster.in_use.get() else len(self._devices())
            return Workers(jobs, threads=2 * gpus, gpu=True, whole_batches=True)
        return Workers(jobs, threads=MODEL_THREADS if self.is_ctc or self.is_whisper else 1, gpu=True)

    def _model_class(self) -> type:
        if self.is_ctc:
            from harness.recognizers.ctc import CtcModel

            return CtcModel
        if self.is_whisper:
            from harness.recognizers.whisper import WhisperModel

            return WhisperModel
        from harness.recognizers.generative import GenerativeModel

        if lacking := [name for name in self.family.needs if not find_spec(name)]:
            raise UsageError(f"{self.name} needs {lacking[0]}; install perturb with its extra `{self.family.extra}`")
        return GenerativeModel

    def _load_on(self, device: str) -> Any:
        make_room_for(self.source, self.precision)
        return load_once(self._model_class(), self.source, device, self.precision)

    def prepare(self) -> None:
        if not cluster.in_use.get():
            for device in self._devices():
                self._load_on(device)

    def ready(self) -> Any:
        """The loaded model, for use in this thread."""
        from harness.recognizers.torch_models import set_up_torch

        set_up_torch()
        if not hasattr(_this_thread, "turn"):
            _this_thread.turn = next(_turns)
        devices = self._devices()
        return self._load_on(devices[_this_thread.turn % len(devices)])

    def transcribe(self, utterances: list[Utterance]) -> list[str]:
        import torch

        from harness.recognizers.torch_models import seed_sampling

        model, texts = self.ready(), list[str]()
        if self.decoding.temperature:
            seed_sampling(utterances[0].seed)
        size = len(utterances)
        while batch := utterances[len(texts) : len(texts) + size]:
            try:
                texts += model.transcribe(batch, self.decoding)
                continue
            except torch.OutOfMemoryError:
                if len(batch) == 1:
                    raise TransientSkip("the GPU has too little memory for this clip") from None
            torch.cuda.empty_cache()  # only now has the error let go of the batch's tensors
            size = len(batch) // 2
        return texts
