"""Fits the scores behind a quote's appeal, over a frozen model's lower layers and the matcher."""

import argparse
import json
import random
import re
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import nn
from transformers import AutoModel

from recipes import minilm
from rexha_backend.adapters import FOLDER
from rexha_backend.highlights.multilingual.appeal import WINDOW, features
from rexha_backend.highlights.multilingual.excerpts import tidied
from rexha_backend.hub import model_folder
from rexha_backend.languages.detection import language_of
from rexha_backend.reading.matcher import Matcher
from rexha_backend.settings import Settings
from rexha_backend.store.database import batched
from rexha_backend.training.precision import fastest_dtype

DATA = Path(__file__).parent / "data/appeal"
UNKNOWN = float("nan")
# By file: how far its texts name something particular, stand alone, and can be cut from beside praise.
TARGETS = {
    "asides": (UNKNOWN, UNKNOWN, 1),
    "qualifying": (UNKNOWN, 0, 0),
    "unfit": (UNKNOWN, 0, UNKNOWN),
    "particular": (1, 1, 1),
    "plain": (0.4, 1, 1),
    "generic": (0, 1, 1),
}
# By file of frames: the last two targets of what they make, and how many they make of each sound sentence.
FRAMES = {
    "sound-frames": (1, 1, 2),
    "unfit-frames": (0, UNKNOWN, 2),
    "aside-frames": (0, 1, 0.5),
    "qualifying-frames": (0, 0, 0.5),
}
HEADS = 4  # which are averaged, since one's verdict on an odd sentence depends on its seed
HIDDEN, EPOCHS, BATCH, DROPOUT, SMOOTHING = 16, 10, 32, 0.2, 0.02
OWN_WEIGHT = 3  # of a written sentence, against one that was made from it
CONFIG = {"num_hidden_layers": 4}  # the layers above these keep a text's meaning, and lose its grammar
# What a hurried writer drops: a conjunction, a plural's ending, or an article or a preposition.
LOSSES = r" y(?= )", r"(?<=\w\w[aeo])s\b", r" (?:de|la|el|en|que)(?= )"


def sentences(name):
    lines = (DATA / f"{name}.txt").read_text("utf-8").splitlines()
    return [each for line in lines for each in line.split(" | ")]


def framed(labelled):
    """Sound Spanish sentences joined well or spoilt, so that neither length nor subject decides a score."""
    rng = random.Random(0)
    sound = {
        text[0].lower() + text[1:-1]: particular
        for text, (particular, alone, _) in labelled.items()
        if alone == 1 and text.endswith(".") and language_of(text) == "es"
    }
    short = [text for text, particular in sound.items() if particular < 1 and len(text) < 45]
    for name, (alone, harmless, uses) in FRAMES.items():
        frames = sentences(name)
        for text in rng.choices(list(sound), k=int(uses * len(sound))):
            frame = rng.choice(frames)
            used = rng.sample([text, rng.choice(short)], 2) if "{second}" in frame else [text]
            made = tidied(frame.format(first=used[0], second=used[-1]))
            yield made, (max(sound[each] for each in used), alone, harmless)


def spoilt(labelled):
    """Spanish texts that open unfitly and go on well, lack a few letters, or run on."""
    rng = random.Random(0)
    sound, unfit, asides = (
        [text[:-1] for text in map(tidied, texts) if language_of(text) == "es"]
        for texts in (
            [text for text, (_, alone, _) in labelled.items() if alone == 1],
            sentences("unfit"),
            sentences("asides"),
        )
    )
    for text in unfit:
        yield f"{text}{rng.choice([' y', ','])} {_continuing(rng.choice(sound))}."
    for text in sound:
        for loss, share in zip(LOSSES, (1, 0.5, 0.25), strict=True):
            if (found := list(re.finditer(loss, text))) and rng.random() < share:
                one = rng.choice(found)
                yield f"{text[: one.start()]}{text[one.end() :]}."
        if rng.random() < 0.5:
            yield f"{text} {_continuing(rng.choice([each for each in asides if each.count(' ') > 2]))}."


def _continuing(text):
    return text[0].lower() + text[1:]


class Head(nn.Module):
    """A fault is in a few neighbouring tokens, which a sentence's mean state would blur."""

    def __init__(self, width, whole_width):
        super().__init__()
        self.local, self.scores = nn.Linear(WINDOW * width, HIDDEN), nn.Linear(HIDDEN + whole_width, 3)

    def forward(self, batch):
        windows, whole = zip(*batch, strict=True)
        found = self.local(self._dropped(torch.cat(windows))).relu().split([len(each) for each in windows])
        strongest = nn.utils.rnn.pad_sequence(found, batch_first=True).amax(1)
        return self.scores(torch.hstack([strongest, self._dropped(torch.stack(whole))]))

    def _dropped(self, inputs):
        # One mask for the batch, since drawing them would take most of the time.
        return inputs * nn.functional.dropout(torch.ones(inputs.shape[1]), DROPOUT, self.training)


@torch.no_grad()
def states_of(texts):
    """By text, float32 [tokens, width]."""
    dtype, tokenizer = fastest_dtype(torch.device("cpu")), minilm.load_tokenizer()
    bert = AutoModel.from_pretrained(model_folder(minilm.BASE), dtype=dtype, **CONFIG)
    found = {}
    for batch in batched(sorted(texts, key=len), BATCH):
        inputs = [each.ids for each in tokenizer.encode_batch(list(batch))]
        for text, ids, states in zip(batch, inputs, minilm.states(bert, inputs), strict=True):
            found[text] = states[: len(ids)].numpy()
    return found


def fit(matcher, written):
    labelled = dict.fromkeys(spoilt(written), TARGETS["unfit"]) | dict(framed(written)) | written
    print(f"{len(written):,} written texts, and {len(labelled):,} in all")
    states, meanings = map(states_of(labelled).get, labelled), matcher.of_texts(list(labelled))
    inputs = [tuple(map(torch.from_numpy, each)) for each in map(features, states, meanings)]
    targets = torch.tensor([*labelled.values()]).clamp(SMOOTHING, 1 - SMOOTHING)
    weights = torch.tensor([[OWN_WEIGHT if text in written else 1] for text in labelled]) * ~targets.isnan()
    torch.manual_seed(0)
    return averaged([trained(inputs, targets, weights) for _ in range(HEADS)])


def trained(inputs, targets, weights):
    head = Head(inputs[0][0].shape[1] // WINDOW, len(inputs[0][1]))
    batches = [rows for _ in range(EPOCHS) for rows in torch.randperm(len(inputs)).split(BATCH)]
    optimiser = torch.optim.AdamW(head.parameters(), 3e-3, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, len(batches))
    for rows in batches:
        logits = head([inputs[row] for row in rows])
        optimiser.zero_grad()
        loss = nn.functional.binary_cross_entropy_with_logits
        loss(logits, targets[rows].nan_to_num(), weights[rows]).backward()
        optimiser.step()
        schedule.step()
    return head.state_dict()


def averaged(heads):
    """The tensors of one wider head, whose logits are the mean of theirs."""
    local, whole = torch.stack([each["scores.weight"] for each in heads]).tensor_split([HIDDEN], dim=2)
    return {
        **{name: torch.cat([each[name] for each in heads]) for name in ("local.weight", "local.bias")},
        "scores.weight": torch.hstack([*local, whole.sum(0)]) / len(heads),
        "scores.bias": sum(each["scores.bias"] for each in heads) / len(heads),
    }


def examples():
    """A quote leaves out a clause at a time, so only one clause can be harmless."""
    return {
        tidied(text): (particular, alone, UNKNOWN if ", " in text else harmless)
        for name, (particular, alone, harmless) in TARGETS.items()
        for text in sentences(name)
    }


def main():
    parser = argparse.ArgumentParser(prog="python -m recipes.appeal", description=__doc__)
    parser.add_argument("--out", type=Path, default=FOLDER / "appeal.safetensors")
    out, matcher = parser.parse_args().out, Matcher(Settings(), "multilingual_matcher")
    tensors = {name: tensor.half() for name, tensor in fit(matcher, examples()).items()}
    save_file(
        tensors, out, {"base": minilm.BASE, "config": json.dumps(CONFIG), "over": matcher.adapter.digest}
    )


if __name__ == "__main__":
    main()
