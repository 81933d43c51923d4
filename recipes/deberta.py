"""The trainable encoder under the reader and the checker."""

import numpy as np
import torch
from peft import LoraConfig, inject_adapter_in_model
from torch import nn
from transformers import AutoModelForSequenceClassification

from rexha_backend.hub import model_folder

BASE = "cross-encoder/nli-deberta-v3-xsmall"
ADAPTED = "query_proj|key_proj|value_proj|dense"


def load_base(layers, rank, lowest_layer=0):
    """The entailment model, cut to its lowest `layers` layers, with LoRA from `lowest_layer` up."""
    model = AutoModelForSequenceClassification.from_pretrained(
        model_folder(BASE), hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0
    ).requires_grad_(False)
    model.deberta.encoder.layer = model.deberta.encoder.layer[:layers]
    adapted = rf".*layer\.({'|'.join(map(str, range(lowest_layer, layers)))})\..*({ADAPTED})"
    inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=rank, target_modules=adapted), model.deberta)
    return model


def states(deberta, inputs):
    """[texts, longest, width], for lists of token ids."""
    device = deberta.device
    rows = [torch.as_tensor(np.asarray(ids), dtype=torch.long, device=device) for ids in inputs]
    mask = nn.utils.rnn.pad_sequence([torch.ones_like(row) for row in rows], batch_first=True)
    # transformers scores every token against all 512 distances. Only those that occur are needed.
    encoder, longest = deberta.encoder, mask.shape[1]
    middle = len(encoder.rel_embeddings.weight) // 2
    distances = encoder.LayerNorm(encoder.rel_embeddings.weight[middle - longest : middle + longest])
    encoder.get_rel_embedding = lambda: distances
    for layer in encoder.layer:
        layer.attention.self.pos_ebd_size = longest
    return deberta(nn.utils.rnn.pad_sequence(rows, batch_first=True), mask).last_hidden_state
