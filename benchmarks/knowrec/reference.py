"""A trained KnowRec under plain transformers, one pair at a time."""

from collections.abc import Collection
from pathlib import Path

import torch
from safetensors.torch import load_file
from transformers import BartForConditionalGeneration, GenerationConfig
from transformers.modeling_outputs import BaseModelOutput

from rexha_backend.llm.contract import Ids
from rexha_backend.methods.knowrec.card import load_model
from rexha_backend.methods.knowrec.model import KnowRec
from rexha_backend.methods.knowrec.steering import Steering


class Reference:
    def __init__(self, base: Path, trained: Path) -> None:
        inputs, card = load_model(trained)
        self.ordinary = inputs.tokens_of(card.vocabulary)
        weights = load_file(trained / "model.safetensors")
        self.model = KnowRec(base, graph_attention="graph.0.q_proj.weight" in weights).eval()
        assert not self.model.load_state_dict(weights, strict=False).unexpected_keys
        self._bart = BartForConditionalGeneration.from_pretrained(base, dtype=torch.float32).eval()
        self._bart.model, self._bart.lm_head.weight = self.model.bart, self.model.bart.shared.weight
        names = ("bos_token_id", "eos_token_id", "pad_token_id", "decoder_start_token_id")
        # The checkpoint asks for four beams, and these are to be greedy.
        self._bart.generation_config = GenerationConfig(**{n: getattr(self._bart.config, n) for n in names})

    @torch.inference_mode()
    def generate(self, prompt: Ids, max_new_tokens: int) -> list[int]:
        states, batch = self.model.encode([prompt])
        self.model.rate(batch.sides @ states)
        encoded = BaseModelOutput(last_hidden_state=self.model.bridge(states))
        steering = self.model.inputs.steering(prompt, self.ordinary)

        def steer(text: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
            if text.shape[1] > 1:
                steering.advance(int(text[0, -1]))
            return _steered(scores[0], steering)[None]

        options = {"max_new_tokens": max_new_tokens, "logits_processor": [steer]}
        return self._bart.generate(encoder_outputs=encoded, **options)[0, 1:].tolist()


@torch.inference_mode()
def shortfalls(model: KnowRec, prompt: Ids, output: Ids, ordinary: Collection[int]) -> list[float]:
    """For each token of a text, how far it lies below the model's best, given the text so far."""
    (logits, _), steering, gaps = model([prompt], [output]), model.inputs.steering(prompt, ordinary), []
    for scores, token in zip(logits, output.tolist(), strict=True):
        steered = _steered(scores, steering)
        gaps.append(float(steered.max() - steered[token]))
        steering.advance(token)
    return gaps


def _steered(scores: torch.Tensor, steering: Steering) -> torch.Tensor:
    biases = steering.biases()
    return scores.index_add(
        0, torch.tensor(list(biases), dtype=torch.long), torch.tensor(list(biases.values()))
    )
