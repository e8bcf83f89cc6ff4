# /// script
# requires-python = ">=3.11,<3.14"
# dependencies = [
#     "transformers==4.51.0", "torch==2.6.0", "torchaudio==2.6.0", "accelerate==1.6.0", "librosa==0.11.0", "soundfile",
# ]
# ///
"""Higgs Audio v3 STT, through the checkpoint's own transcribe.py. perturb starts this only with --trust-remote-code."""

import importlib
import sys
from collections.abc import Callable

from engine_loop import Row, model_files, serve


def load(settings: Row) -> Callable[[Row], Row]:
    import soundfile
    import torch
    from transformers import AutoModel, AutoTokenizer

    device = settings["device"] or ("cuda" if torch.cuda.is_available() else "cpu")
    folder = str(model_files(settings, ignore_patterns=["*/*"]))
    tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=True)
    model = AutoModel.from_pretrained(
        folder, trust_remote_code=True, torch_dtype=torch.bfloat16, attn_implementation="eager", device_map=device
    ).eval()
    # Its generation loop watches for these two tokens.
    model.audio_out_bos_token_id, model.audio_eos_token_id = tokenizer.convert_tokens_to_ids(
        ["<|audio_out_bos|>", "<|audio_eos|>"]
    )
    sys.path.insert(0, folder)  # transcribe.py imports its neighbours by their bare names
    transcribe_batch = importlib.import_module("transcribe").transcribe_batch
    # The first call downloads Whisper's feature extractor. If that fails, the command should stop.
    transcribe_batch(model, tokenizer, [torch.zeros(16_000).numpy()], sample_rates=16_000, max_new_tokens=1)

    def transcribe(request: Row) -> Row:
        speech, rate = soundfile.read(request["audio"], dtype="float32")
        (text,) = transcribe_batch(
            model, tokenizer, [speech], sample_rates=rate, user_prompt=request["prompt"], max_new_tokens=1024
        )
        return {"text": text}

    return transcribe


if __name__ == "__main__":
    serve(load)
