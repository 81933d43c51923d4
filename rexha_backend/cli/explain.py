import argparse
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from rexha_backend.cli.options import add_options, read_options
from rexha_backend.types import Explanation

if TYPE_CHECKING:
    from rexha_backend.explain.explainer import Explainer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("user", metavar="USER", help="a user id; an unknown one is a new shopper")
    parser.add_argument("item", metavar="ITEM", help="an item id")
    add_options(parser)


def run(args: argparse.Namespace) -> Explanation:
    from rexha_backend.explain.explainer import Explainer

    options = read_options(args)
    with Explainer() as explainer, ThreadPoolExecutor(1) as loader:
        # The models load while the evidence is gathered. A failure recurs where the model is needed.
        if options["generate"]:
            loader.submit(_load_models, explainer, args.method)
        return explainer.explain(args.user, args.item, **options)


def _load_models(explainer: "Explainer", method: str) -> None:
    from rexha_backend.versions import active_version

    version = active_version(explainer.workspace)
    if method != "knowrec":
        explainer.generator.load(version.id)
    explainer.verifier.load()


def render(explanation: Explanation) -> str:
    rating = ""
    if explanation.predicted_rating is not None:
        rating = f", predicted rating {explanation.predicted_rating:.1f}"
    personal = "personalised" if explanation.personalised else "not personalised"
    lines = [
        explanation.text or f"(No explanation. {explanation.notice})",
        f"  {explanation.source}, {personal}, fit {explanation.fit}{rating}",
    ]
    for claim in explanation.claims:
        lines.append(f"  - {claim.text} {_cited(claim.evidence)}")
    for caveat in explanation.caveats:
        lines.append(f"  ! {caveat.text} {_cited(caveat.evidence)}")
    for number, evidence in enumerate(explanation.evidence, 1):
        lines.append(f'  [{number}] {evidence.kind} {evidence.id}: "{" ".join(evidence.quote.split())}"')
    return printable(lines)


def printable(lines: list[str]) -> str:
    """A review may hold escape sequences, which a terminal would obey."""
    return "\n".join("".join(filter(str.isprintable, line)) for line in lines)


def _cited(indexes: tuple[int, ...]) -> str:
    return "".join(f"[{index + 1}]" for index in indexes)
