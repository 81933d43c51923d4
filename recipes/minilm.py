"""The trainable encoder under the multilingual reader and matcher."""

import numpy as np
import torch
from peft import LoraConfig, inject_adapter_in_model
from tokenizers import Tokenizer
from torch import nn
from transformers import AutoModel

from rexha_backend.hub import model_folder
from rexha_backend.training.precision import fastest_dtype, products_in

BASE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def load_tokenizer():
    tokenizer = Tokenizer.from_file(str(model_folder(BASE) / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def load_base(rank, lowest_layer):
    """With LoRA from `lowest_layer` up. The layers below it, which align the languages, stay as they are."""
    dropouts = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
    # On a CPU, the fused attention's backward pass halves the speed of training.
    bert = AutoModel.from_pretrained(
        model_folder(BASE), add_pooling_layer=False, attn_implementation="eager", **dropouts
    )
    layers = "|".join(map(str, range(lowest_layer, bert.config.num_hidden_layers)))
    adapted = rf".*layer\.({layers})\..*(query|key|value|dense)"
    bert.requires_grad_(False)
    inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=rank, target_modules=adapted), bert)
    dtype = fastest_dtype(torch.device("cuda" if torch.cuda.is_available() else "cpu"))
    for weight in bert.parameters():
        if not weight.requires_grad:
            weight.data = weight.data.to(dtype)
    for layer in bert.modules():
        layer.cast_input_dtype_enabled = False  # peft would copy every input to float32 and back
    return bert


def states(bert, inputs):
    """float32 [texts, longest, width], for lists of token ids."""
    rows = [torch.as_tensor(np.asarray(ids), dtype=torch.long, device=bert.device) for ids in inputs]
    mask = nn.utils.rnn.pad_sequence([torch.ones_like(row) for row in rows], batch_first=True)
    with products_in(bert.dtype, bert.device):
        return bert(nn.utils.rnn.pad_sequence(rows, batch_first=True), mask).last_hidden_state.float()
