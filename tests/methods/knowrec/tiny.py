"""A BART of random weights, and a model-written catalogue that it can learn in seconds."""

import itertools
import random
from pathlib import Path

MAKERS = ["Norda", "Velka", "Orsino", "Tamsel"]
DESIGNERS = ["Ada Lind", "Bo Marsh", "Cy Okafor", "Di Perez", "Eli Quist"]
MATERIALS = ["oak", "steel", "birch"]


def chairs():
    """Rows for `ingest`. Every description also makes a claim that no fact holds."""
    combinations = list(itertools.product(MAKERS, DESIGNERS, MATERIALS))
    random.Random(0).shuffle(combinations)
    return [
        {
            "item_id": f"chair-{number}",
            "title": (title := ("Perch", "Roost", "Nook")[number % 3]),
            "description": f"{title} is a Danish {material} chair designed by {designer} "
            f"and made by {maker}. It has been sold since 1999.",
            "maker": maker,
            "designer": designer,
            "material": material,
        }
        for number, (maker, designer, material) in enumerate(combinations)
    ]


def write_bart(folder: Path) -> Path:
    import torch
    from tokenizers import ByteLevelBPETokenizer
    from transformers import BartConfig, BartModel

    tokenizer = ByteLevelBPETokenizer()
    texts = [f" {value}" for row in chairs() for value in (*row, *row.values())]
    tokenizer.train_from_iterator(texts, 500, special_tokens=["<s>", "<pad>", "</s>"], show_progress=False)
    sizes = {"layers": 2, "attention_heads": 2, "ffn_dim": 128}
    config = BartConfig(
        vocab_size=tokenizer.get_vocab_size(),
        d_model=64,
        init_std=0.1,
        dropout=0.0,
        **{f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()},
    )
    torch.manual_seed(0)
    model = BartModel(config)
    model.shared.weight.data.normal_(0, 0.3)
    model.save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder
