"""Trains the default writer: first to word a few plain quotes, then groups as a build makes them."""

import random

from recipes import language
from recipes.common import DATA, arguments, save_adapter, stage
from recipes.groups import labelled_groups, untidy_groups, written_groups
from rexha_backend.highlights.writer import answer_text, prompt_ids
from rexha_backend.llm.tokens import Tokens

BASE = "HuggingFaceTB/SmolLM2-360M-Instruct"


def main():
    defaults = {"layers": 20, "rank": 16, "epochs": 1, "batch_size": 12, "learning_rate": 8e-4}
    options = arguments("writer", __doc__, base=BASE, plain_groups=3000, **defaults)
    tokens, model = Tokens(options.base), language.load_base(options)

    def teach(groups, own_options):
        pairs = [(prompt_ids(group.excerpt, tokens), answer_text(group.worded)) for group in groups]
        language.teach(model, pairs, tokens, own_options)

    plain = [*written_groups(), *labelled_groups(options.public, DATA / "writer/labels.jsonl")]
    worded = [group for group in plain if group.worded.statement]
    teach(random.Random(0).sample(worded, options.plain_groups), options)
    built = list(labelled_groups(options.public, DATA / "writer/built.jsonl"))
    teach(built, stage(options, "built", learning_rate=7e-4))
    # Real reviews are untidier than any model's, so some are kept in the last stage.
    teach([*untidy_groups(), *built[:1500:3]], stage(options, "untidy", learning_rate=5e-4))
    # Its own statements as a model mended them, which teaches it not to pad them or mix opinions.
    mended = labelled_groups(options.public, DATA / "checker/built.jsonl", mended=True)
    sound = [group for group in mended if group.grade in ("ship", "generic")]
    teach(sound, stage(options, "mended", learning_rate=4e-4))
    # Last, to word threads too, and to follow one opinion's wording.
    threads = labelled_groups(options.public, DATA / "writer/threads.jsonl")
    teach(threads, stage(options, "threads", learning_rate=5e-4))
    save_adapter(options.out, options.base, model.llm.get_base_model())


if __name__ == "__main__":
    main()
