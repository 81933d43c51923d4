"""How the generator's training texts word a relation, for a sentence that code writes."""

from rexha_backend.methods.rexha.phrasebook import shipped_phrasebook
from rexha_backend.planning.fact_clauses import NAMING, RELATION, VALUE
from rexha_backend.planning.plan import FactLink
from rexha_backend.words import words


def plain_frame(relation: str) -> str:
    """The generator's own frame for a relation: of several, the one that assumes least of the value."""
    name, phrasebook = " ".join(words(relation.replace("_", " "))), shipped_phrasebook()
    frames = sorted(phrasebook.facts.get(name, ()), reverse=True)
    # "It is Texas" and "it is a Comedy" suit few values.
    fitting = [frame for frame in frames if not frame.endswith((f"it is {VALUE}", f" a {VALUE}"))]
    choice = fitting or (frames if name in phrasebook.unnamed else [NAMING])
    best = min(choice, key=lambda frame: (frame != NAMING, not frame.endswith(VALUE), len(frame.split())))
    return best.replace(RELATION, name)


def reworded(link: FactLink) -> FactLink:
    """'Like Big, which you rated highly, it stars Tom Hanks.'"""
    frame = plain_frame(link.relation)
    if not (frame.startswith("it ") and frame.endswith(VALUE)):
        return link
    shared = f"{frame.replace(VALUE, link.value).removesuffix('.')}."
    of_user, of_item = link.claims
    return link.model_copy(
        update={
            "text": f"Like {link.title}, which you {link.deed}, {shared}",
            "claims": (of_user, of_item.model_copy(update={"text": f"Like {link.title}, {shared}"})),
        }
    )
