"""Trains the generator on model-written explanations of model-written notes, and learns their phrasebook."""

from recipes import language
from recipes.common import DATA, arguments, save_adapter
from rexha_backend.llm.tokens import Tokens
from rexha_backend.methods.rexha.notes import Note
from rexha_backend.methods.rexha.phrasebook import METADATA_KEY, Phrasebook
from rexha_backend.methods.rexha.prompt import grounded_prompt
from rexha_backend.words import stems

FILES = ("reviews.tsv", "facts.tsv")


def examples(name):
    """Notes and their text, if the text keeps the words of the notes."""
    for line in (DATA / "generator" / name).read_text("utf-8").splitlines():
        listed, text = line.split("\t")
        notes = [Note.parse(note) for note in listed.split(" | ")]
        said = " ".join(note.text.rpartition(": ")[2] for note in notes)
        if len(stems(said) - stems(text)) <= 1:
            yield notes, text


def main():
    defaults = {"layers": 18, "rank": 16, "epochs": 1, "batch_size": 8, "learning_rate": 1e-3}
    options = arguments("generator", __doc__, base=language.BASE, **defaults)
    tokens, model = Tokens(options.base), language.load_base(options)
    chosen = [each for name in FILES for each in examples(name)]
    pairs = [(grounded_prompt(notes, tokens, taught=True), text) for notes, text in chosen]
    language.teach(model, pairs, tokens, options)
    phrasebook = Phrasebook.learn(chosen)
    metadata = {METADATA_KEY: phrasebook.model_dump_json()}
    # The merged weights are float16, because bfloat16 would round away much of what LoRA adds.
    config = {"torch_dtype": "float16"}
    save_adapter(options.out, options.base, model.llm.get_base_model(), config=config, **metadata)


if __name__ == "__main__":
    main()
