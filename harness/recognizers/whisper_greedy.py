"""Whisper's greedy search on a CPU, where `generate` spends its time on finished clips and on memory.

`generate` keeps a key and a value for each frame in each layer, and reads them all for every token. Here the key's
projection is applied to the query and the value's to the result, so all layers read the encoder's states themselves.
"""

from typing import Any

import torch

from harness.recognizers.cpu_operators import agrees, example

# What a checkpoint's generation settings may hold for this search to be the one that they ask for.
_FOLLOWED = {
    *("suppress_tokens", "begin_suppress_tokens", "max_length", "return_timestamps", "max_initial_timestamp_index"),
    *("is_multilingual", "lang_to_id", "task_to_id", "language", "task", "forced_decoder_ids", "alignment_heads"),
    *("use_cache", "transformers_version", "_from_model_config"),
}


def can_search(model: Any) -> bool:
    settings = model.generation_config.to_diff_dict()
    return (
        (model.device.type, model.dtype) == ("cpu", torch.float32)
        and {"max_length", "no_timestamps_token_id"} <= settings.keys()
        and all(name in _FOLLOWED or name.endswith("_token_id") or not value for name, value in settings.items())
    )


def is_sooner_without_keys(model: Any, tokens: int) -> bool:
    """For so many tokens in one pass. Each head of each token reads all of the states, where keys are made only once."""
    return bool(tokens * (model.config.decoder_attention_heads - 1) < model.config.d_model)


def decode(
    model: Any, tokens: torch.Tensor, heard: list[torch.Tensor], pasts: list[list[torch.Tensor]] | None = None
) -> torch.Tensor:
    """The decoder's last states. `pasts` has each layer's keys and values so far, and gets those of these tokens."""
    decoder = model.get_decoder()
    pasts = pasts or [[] for _ in decoder.layers]
    position = pasts[0][0].shape[2] if pasts[0] else 0
    hidden = decoder.embed_tokens(tokens) + decoder.embed_positions.weight[position : position + tokens.shape[1]]
    for layer, past in zip(decoder.layers, pasts, strict=True):
        hidden = hidden + _attend_to_text(layer.self_attn, layer.self_attn_layer_norm(hidden), past)
        hidden = hidden + _attend_to_audio(layer.encoder_attn, layer.encoder_attn_layer_norm(hidden), heard)
        hidden = hidden + layer.fc2(layer.activation_fn(layer.fc1(layer.final_layer_norm(hidden))))
    return torch.as_tensor(decoder.layer_norm(hidden))


def agrees_with_the_decoder(model: Any) -> bool:
    tokens, states = torch.arange(3)[None], example(1, 5, model.config.d_model)
    return agrees(
        "the faster Whisper decoder",
        lambda: decode(model, tokens, list(states)),
        lambda: model.get_decoder()(tokens, encoder_hidden_states=states, use_cache=False).last_hidden_state,
    )


def greedy_search(model: Any, states: list[torch.Tensor], prompt: list[int]) -> list[list[int]]:
    """The tokens that follow the prompt, for each clip's encoder states."""
    config, decoder = model.generation_config, model.get_decoder()
    longest = min(config.max_length + len(prompt), model.config.max_target_positions)
    written: list[list[int]] = [[] for _ in states]
    unfinished = list(range(len(states)))
    heard = list(states)
    pasts: list[list[torch.Tensor]] = [[] for _ in decoder.layers]
    tokens, position = torch.tensor(prompt).expand(len(states), -1), 0
    while unfinished and position + tokens.shape[1] < longest:
        scores = model.proj_out(decode(model, tokens, heard, pasts)[:, -1])
        suppressed = [*(config.suppress_tokens or ()), *((not position and config.begin_suppress_tokens) or ())]
        scores[:, [token for token in suppressed if token < scores.shape[1]]] = -torch.inf
        position, best = position + tokens.shape[1], scores.numpy().argmax(axis=1).tolist()
        going = [row for row, token in enumerate(best) if token not in _end_tokens(config)]
        if len(going) < len(best):
            unfinished, best = ([each[row] for row in going] for each in (unfinished, best))
            heard = [heard[row] for row in going]
            pasts = [[part[going] for part in past] for past in pasts]
        for clip, token in zip(unfinished, best, strict=True):
            written[clip].append(token)
        tokens = torch.tensor(best)[:, None]
    return written


def _end_tokens(config: Any) -> list[int]:
    return config.eos_token_id if isinstance(config.eos_token_id, list) else [config.eos_token_id]


def _attend_to_text(attention: Any, hidden: torch.Tensor, past: list[torch.Tensor]) -> torch.Tensor:
    """Adds this step's keys and values to `past`."""
    query, *new = (
        project(hidden).unflatten(2, (attention.num_heads, -1)).transpose(1, 2)
        for project in (attention.q_proj, attention.k_proj, attention.v_proj)
    )
    past[:] = [torch.cat(parts, dim=2) for parts in zip(past, new, strict=True)] if past else new
    result = torch.nn.functional.scaled_dot_product_attention(query, past[0], past[1], is_causal=hidden.shape[1] > 1)
    output: torch.Tensor = attention.out_proj(result.transpose(1, 2).flatten(2))
    return output


def _attend_to_audio(attention: Any, hidden: torch.Tensor, heard: list[torch.Tensor]) -> torch.Tensor:
    clips, steps, width = hidden.shape
    heads = attention.num_heads
    to_keys, to_values = (each.weight.view(heads, -1, width) for each in (attention.k_proj, attention.v_proj))
    query = (attention.q_proj(hidden) * attention.scaling).view(clips * steps, heads, -1).transpose(0, 1)
    sought = (query @ to_keys).transpose(0, 1).reshape(clips, steps * heads, width)
    found = torch.cat([_mix(each[None, None], clip[None, None]) for each, clip in zip(sought, heard, strict=True)])
    values = found.view(clips * steps, heads, width).transpose(0, 1) @ to_values.mT
    # The weights sum to one, so the values' bias passes through. Keys have none.
    output: torch.Tensor = attention.out_proj(values.transpose(0, 1).reshape(hidden.shape) + attention.v_proj.bias)
    return output


def _mix(queries: torch.Tensor, states: torch.Tensor) -> torch.Tensor:
    """The kernel goes block by block, so it reads the states from memory once, as keys and as values."""
    if queries.requires_grad:  # its backward pass would also find the states' gradients
        return (queries @ states.mT).softmax(-1) @ states
    return torch.nn.functional.scaled_dot_product_attention(queries, states, states, scale=1.0)
