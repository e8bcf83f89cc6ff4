"""From a model's name to its recognizer."""

import os
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from harness.audio.samples import Samples
from harness.errors import UsageError
from harness.execution.isolated import BUILT_IN, Engine
from harness.execution.model_hub import local_revision, resolve_model
from harness.files import StrPath, file_sha256, fingerprint, read_json
from harness.recognizers.catalogue import CATALOGUE, NEMO_FILE, SCRIPT_REVISIONS, Entry
from harness.recognizers.external import EngineRecognizer, FunctionRecognizer
from harness.recognizers.native import NativeRecognizer
from harness.recognizers.protocol import Decoding, Recognizer


def _isolated(name: str) -> Entry | None:
    """A Hub id is known by its name, a folder by what it holds."""
    if (config_file := Path(name, "config.json")).is_file():
        config = read_json(config_file)
        signs = {*config, *(config.get("architectures") or ())}
        return next((entry for entry in CATALOGUE if entry.sign in signs), None)
    if name.endswith(".nemo") or any(Path(name).glob("*.nemo")):
        return NEMO_FILE
    return next((entry for entry in CATALOGUE if entry.script and name.lower().startswith(entry.name.lower())), None)


def _isolated_recognizer(
    name: str, entry: Entry, decoding: Decoding, revision: str | None, device: str | None
) -> EngineRecognizer:
    if name.endswith(".nemo") and not os.path.exists(name):
        raise UsageError(f"{name}: no such file")
    source = resolve_model(name, revision, marker="README.md")
    pinned = source.revision
    if source.is_local and entry.subfolder:
        if not (subfolder := Path(name, entry.subfolder)).is_dir():
            raise UsageError(f"{name} lacks its folder {entry.subfolder}")
        pinned = f"sha256:{fingerprint(pinned, resolve_model(str(subfolder)).revision)}"
    settings = {"model": os.path.abspath(name) if source.is_local else name, "revision": pinned, "device": device}
    decoding = replace(decoding, prompt=decoding.prompt or entry.prompt)
    engine = Engine(BUILT_IN / str(entry.script), settings)
    script_revision = SCRIPT_REVISIONS[str(entry.script)]
    return EngineRecognizer(name, pinned, engine, decoding, bool(entry.prompt), entry.window, script_revision)


def choose_recognizer(
    model: StrPath | Callable[[Samples], str],
    decoding: Decoding,
    *,
    revision: str | None,
    endpoint: str | None,
    device: str | None,
    trusted: bool,
) -> Recognizer:
    if callable(model):
        decoding.recorded("a function")
        # Nothing shows when a function changes, so without a revision its results are never reused.
        revision = revision or f"unversioned-{os.urandom(6).hex()}"
        return FunctionRecognizer(getattr(model, "__name__", type(model).__name__), revision, model)
    name = os.fspath(model)
    if endpoint:
        from harness.recognizers.endpoint import EndpointRecognizer

        return EndpointRecognizer(name, revision or f"hosted, {datetime.now(UTC).date()}", endpoint, decoding)
    if name.endswith(".py"):
        engine = Engine(Path(name).absolute(), {"device": device})
        return EngineRecognizer(name, local_revision(file_sha256(name), revision), engine, decoding)
    if entry := _isolated(name):
        if entry.remote_code and not trusted:
            raise UsageError(f"{name} runs code from its repository; if you trust it, pass --trust-remote-code")
        return _isolated_recognizer(name, entry, decoding, revision, device)
    return NativeRecognizer(replace(resolve_model(name, revision), trusted=trusted), decoding, device)


def teacher_forced(name: str, device: str | None) -> NativeRecognizer:
    recognizer = choose_recognizer(name, Decoding(), revision=None, endpoint=None, device=device, trusted=False)
    if not (isinstance(recognizer, NativeRecognizer) and recognizer.gives_likelihoods):
        raise UsageError(f"{name} gives no likelihoods; transcribe with it, and probe its transcripts")
    return recognizer
