# /// script
# requires-python = "==3.12.*"
# dependencies = [
#     "kimi-audio @ git+https://github.com/MoonshotAI/Kimi-Audio.git@349251e1d8f4f98d58fda59246381faecd7392e0",
#     "flash-attn @ https://github.com/Dao-AILab/flash-attention/releases/download/v2.7.4.post1/flash_attn-2.7.4.post1+cu12torch2.6cxx11abiFALSE-cp312-cp312-linux_x86_64.whl",
#     "transformers==4.49.0", "torch==2.6.0", "torchaudio==2.6.0", "torchvision==0.21.0", "accelerate==1.6.0",
#     "diffusers==0.33.1", "librosa==0.11.0", "blobfile", "setuptools", "soundfile",
# ]
# ///
"""Kimi-Audio, through its maker's library and remote code. perturb starts this only with --trust-remote-code."""

from collections.abc import Callable

from engine_loop import Row, model_files, serve, token_limit


def load(settings: Row) -> Callable[[Row], Row]:
    import soundfile
    import torch

    device = torch.device(settings["device"] or "cuda")
    if device.type != "cuda" or not torch.cuda.is_available():
        raise RuntimeError("Kimi-Audio runs only on a CUDA GPU")
    torch.cuda.set_device(device.index or 0)  # the library takes no device, and uses the current one
    from kimia_infer.api.kimia import KimiAudio

    # Given a Hub id, the library would load the newest commit. The parts left out only make speech.
    folder = model_files(settings, ignore_patterns=["audio_detokenizer/*", "vocoder/*"])
    model = KimiAudio(model_path=str(folder), load_detokenizer=False)

    def transcribe(request: Row) -> Row:
        chat = [
            {"role": "user", "message_type": "text", "content": request["prompt"]},
            {"role": "user", "message_type": "audio", "content": request["audio"]},
        ]
        limit = token_limit(soundfile.info(request["audio"]).duration)
        _, text = model.generate(
            chat, output_type="text", text_temperature=0.0, text_repetition_penalty=1.0, max_new_tokens=limit
        )
        return {"text": text}

    return transcribe


if __name__ == "__main__":
    serve(load)
