"""Trains the default writer: first to word one quote, and then the groups that a build makes."""

from recipes import language
from recipes.common import DATA, arguments, save_adapter, stage
from recipes.groups import labelled_groups, written_groups
from rexha_backend.highlights.writer import answer_text, prompt_ids
from rexha_backend.llm.tokens import Tokens


def main():
    defaults = {"layers": 22, "rank": 24, "epochs": 1, "batch_size": 12, "learning_rate": 8e-4}
    options = arguments("writer", __doc__, base=language.BASE, **defaults)
    tokens, model = Tokens(options.base), language.load_base(options)
    first = [*written_groups(), *labelled_groups(options.public, DATA / "writer/labels.jsonl")]
    second = labelled_groups(options.public, DATA / "writer/built.jsonl")
    for groups, own in ((first, options), (second, stage(options, "built", learning_rate=6e-4))):
        pairs = [(prompt_ids(group.excerpt, tokens), answer_text(group.worded)) for group in groups]
        language.teach(model, pairs, tokens, own)
    save_adapter(options.out, options.base, model.llm.get_base_model())


if __name__ == "__main__":
    main()
