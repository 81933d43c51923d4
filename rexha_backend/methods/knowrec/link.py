"""The link to the shopper, with its relation as a verb where the generator has one."""

from rexha_backend.methods.knowrec.lexicon import plain_frame
from rexha_backend.methods.rexha.frames import VALUE
from rexha_backend.planning.plan import FactLink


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
