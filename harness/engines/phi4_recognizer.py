# /// script
# requires-python = ">=3.11,<3.14"
# dependencies = [
#     "transformers==4.48.2", "torch==2.6.0", "torchvision==0.21.0", "peft==0.13.2", "accelerate==1.3.0",
#     "backoff==2.2.1", "pillow==11.1.0", "scipy==1.15.2", "soundfile==0.13.1",
# ]
# ///
"""Phi-4-multimodal, through its own remote code. perturb starts this only with --trust-remote-code."""

from collections.abc import Callable

from engine_loop import Row, model_files, serve, token_limit


def load(settings: Row) -> Callable[[Row], Row]:
    import soundfile
    import torch
    from transformers import AutoModelForCausalLM, AutoProcessor

    device = settings["device"] or ("cuda" if torch.cuda.is_available() else "cpu")
    folder = str(model_files(settings, ignore_patterns=["*/*"]))
    processor = AutoProcessor.from_pretrained(folder, trust_remote_code=True)
    model = AutoModelForCausalLM.from_pretrained(
        folder, trust_remote_code=True, torch_dtype=torch.bfloat16, _attn_implementation="eager"
    )
    model.to(device).eval()
    stops = [processor.tokenizer.convert_tokens_to_ids("<|end|>"), processor.tokenizer.eos_token_id]

    def transcribe(request: Row) -> Row:
        speech, rate = soundfile.read(request["audio"], dtype="float32")
        chat = f"<|user|><|audio_1|>{request['prompt']}<|end|><|assistant|>"
        inputs = processor(text=chat, audios=[(speech, rate)], return_tensors="pt").to(device)
        tokens = model.generate(
            **inputs, max_new_tokens=token_limit(len(speech) / rate), do_sample=False, eos_token_id=stops
        )
        written = tokens[0, inputs["input_ids"].shape[1] :]
        return {"text": processor.decode(written, skip_special_tokens=True, clean_up_tokenization_spaces=False)}

    return transcribe


if __name__ == "__main__":
    serve(load)
