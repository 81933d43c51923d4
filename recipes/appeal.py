"""Fits the two scores behind a quote's appeal, over the frozen multilingual reader and matcher."""

import argparse
import random
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from scipy.optimize import minimize
from scipy.special import expit

from rexha_backend.adapters import FOLDER
from rexha_backend.highlights.multilingual.appeal import features
from rexha_backend.languages.detection import language_of
from rexha_backend.reading.multilingual import MultilingualReader
from rexha_backend.settings import Settings
from rexha_backend.words import capitalised

DATA = Path(__file__).parent / "data/appeal"
# By file: how far its sentences name something particular, and whether they stand alone.
TARGETS = {"particular": (1, 1), "plain": (0.4, 1), "generic": (0, 1), "unfit": (np.nan, 0)}
DECAY, FRAME_USES = 0.3, 2


def sentences(name):
    lines = (DATA / f"{name}.txt").read_text("utf-8").splitlines()
    return [each for line in lines for each in line.split(" | ")]


def framed(labelled):
    """Sound Spanish sentences joined well or spoilt, so that neither length nor subject decides a score."""
    rng = random.Random(0)
    sound = {
        text[0].lower() + text[1:-1]: particular
        for text, (particular, alone) in labelled.items()
        if alone and text.endswith(".") and language_of(text) == "es"
    }
    vague = [text for text, particular in sound.items() if particular < 1]
    for name, alone in FRAME_USES * [("sound-frames", 1), ("unfit-frames", 0)]:
        frames = sentences(name)
        for text in sound:
            frame, pair = rng.choice(frames), [text, rng.choice(vague)]
            used = rng.sample(pair, 2) if "{second}" in frame else [text]
            made = capitalised(frame.format(first=used[0], second=used[-1]))
            yield made, (max(sound[each] for each in used), alone)


def fit(inputs, targets):
    """Logistic regression in which the noes weigh as much as the rest. The bias comes last."""
    shares = np.where(targets > 0, 0.5 / (targets > 0).mean(), 0.5 / (targets == 0).mean())

    def loss(parameters):
        weight, logits = parameters[:-1], inputs @ parameters[:-1] + parameters[-1]
        errors = shares * (expit(logits) - targets)
        value = shares @ (np.logaddexp(0, logits) - targets * logits) + DECAY / 2 * weight @ weight
        return value, np.append(errors @ inputs + DECAY * weight, errors.sum())

    return minimize(loss, np.zeros(inputs.shape[1] + 1), jac=True, method="L-BFGS-B").x


def main():
    parser = argparse.ArgumentParser(prog="python -m recipes.appeal", description=__doc__)
    parser.add_argument("--out", type=Path, default=FOLDER / "appeal.safetensors")
    out, reader = parser.parse_args().out, MultilingualReader(Settings()).others
    labelled = {text: targets for name, targets in TARGETS.items() for text in sentences(name)}
    labelled |= dict(framed(labelled))
    inputs, heads = features(reader, list(labelled)).astype(np.float64), []
    for targets in np.array([*labelled.values()]).T:
        known = ~np.isnan(targets)
        heads.append(fit(inputs[known], targets[known]))
    print(f"{len(labelled):,} sentences")
    fitted = np.array(heads, np.float32)
    metadata = {"base": reader.matcher.adapter.base, "config": "{}", "over": reader.recipe}
    save_file({"weight": fitted[:, :-1].copy(), "bias": fitted[:, -1].copy()}, out, metadata)


if __name__ == "__main__":
    main()
