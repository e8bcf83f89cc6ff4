# /// script
# requires-python = ">=3.11,<3.14"
# dependencies = ["nemo-toolkit[asr]==2.7.3", "torch==2.8.0", "torchaudio==2.8.0", "cuda-bindings<13", "soundfile"]
# ///
"""NeMo's CTC and transducer models, such as Parakeet, and its speech LLMs, such as Canary-Qwen."""

from collections.abc import Callable
from pathlib import Path

from engine_loop import Row, model_files, serve, token_limit


def load(settings: Row) -> Callable[[Row], Row]:
    import torch

    device = settings["device"] or ("cuda" if torch.cuda.is_available() else "cpu")
    location = model_files(settings)
    checkpoints = [location] if location.is_file() else list(location.glob("*.nemo"))
    if len(checkpoints) > 1:
        raise ValueError(f"{location} holds several .nemo files; name one")
    return load_checkpoint(checkpoints[0], device) if checkpoints else load_speech_llm(location, device)


def load_checkpoint(checkpoint: Path, device: str) -> Callable[[Row], Row]:
    import torch
    from nemo.collections.asr.models import ASRModel, EncDecCTCModel, EncDecRNNTModel

    model = ASRModel.restore_from(str(checkpoint), map_location=torch.device(device)).eval()
    # The others must be told the language, or they translate.
    if not isinstance(model, EncDecCTCModel | EncDecRNNTModel) or "Prompt" in type(model).__name__:
        raise ValueError(f"{type(model).__name__} is not a plain CTC or transducer model")
    return lambda request: {"text": model.transcribe([request["audio"]], verbose=False)[0].text}


def load_speech_llm(folder: Path, device: str) -> Callable[[Row], Row]:
    import soundfile
    import torch
    from nemo.collections.speechlm2.models import SALM
    from safetensors import safe_open

    model = SALM.from_pretrained(str(folder))
    # Where the file lacks a weight, NeMo keeps a random one and says nothing. Tied weights are saved once.
    saved = set(safe_open(folder / "model.safetensors", "pt").keys())
    loaded = {id(weight) for name, weight in model.named_parameters(remove_duplicate=False) if name in saved}
    if missing := [name for name, weight in model.named_parameters() if id(weight) not in loaded]:
        raise ValueError(f"the checkpoint lacks {len(missing)} of the model's weights, such as {missing[0]}")
    model.to(device, torch.bfloat16).eval()

    def transcribe(request: Row) -> Row:
        speech, rate = soundfile.read(request["audio"], dtype="float32")
        with torch.inference_mode():
            tokens = model.generate(
                prompts=[[{"role": "user", "content": f"{request['prompt']} {model.audio_locator_tag}"}]],
                audios=torch.from_numpy(speech)[None].to(device),
                audio_lens=torch.tensor([len(speech)], device=device),
                max_new_tokens=token_limit(len(speech) / rate),
                do_sample=False,
            )
        return {"text": model.tokenizer.ids_to_text(tokens[0].tolist()).strip()}

    return transcribe


if __name__ == "__main__":
    serve(load)
