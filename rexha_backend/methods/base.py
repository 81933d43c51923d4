"""What a method does at each stage of a request, and in training."""

from collections.abc import Callable, Iterator, Sequence

from rexha_backend.languages import ENGLISH
from rexha_backend.llm import open_generator
from rexha_backend.llm.contract import Generator, Ids, Request
from rexha_backend.llm.example import Example
from rexha_backend.llm.tokens import Tokens
from rexha_backend.lookup.pair import Pair
from rexha_backend.planning.plan import Plan
from rexha_backend.planning.planners import Planners
from rexha_backend.settings import RuntimeSettings, TextSettings
from rexha_backend.store.targets import Target
from rexha_backend.types import Explanation, MethodName, Record
from rexha_backend.versions import ModelVersion
from rexha_backend.wording.compose import Wording
from rexha_backend.wording.explanation import composed_explanation
from rexha_backend.wording.translated import translated_explanation
from rexha_backend.workspace import Workspace

Entails = Callable[[Sequence[tuple[str, str]]], Sequence[bool]]  # of (premise, claim) pairs


class Draft(Record):
    """What the last stage needs from the first, which may be in another process."""

    plan: Plan
    fallback: Explanation  # the composed text, as the plugins left it
    llm: str  # this and `prompt` are the model version's
    prompt: str

    @property
    def model_version(self) -> str:
        return self.plan.model_version

    @property
    def method(self) -> MethodName:
        return self.plan.method


class Method:
    """By itself, it serves the usual plan's composed text. A subclass overrides what it does otherwise.

    An instance lasts for one step, so what a later step needs goes in `Plan.extra`.
    """

    uses_retrieval = True
    generator = "generator"  # the Triton model that runs its requests

    def __init__(self, settings: TextSettings) -> None:
        self.settings = settings

    # The context stage

    def takes_over(self, pair: Pair, usual: Plan, planners: Planners) -> bool:
        """Whether to explain this pair in place of the default method, when the caller named none."""
        return False

    def plan(self, pair: Pair, planners: Planners) -> Plan:
        return planners.plan(pair)

    def compose(self, plan: Plan) -> Explanation:
        """The answer that needs no model. For a text of your own, pass a `Wording` to `explanation_of`."""
        return composed_explanation(plan) if plan.language == ENGLISH else translated_explanation(plan)

    def request(self, pair: Pair, draft: Draft) -> Request | None:
        """None if there is nothing for a model to word."""
        return None

    # The generator stage

    def model(self, version: ModelVersion, settings: RuntimeSettings) -> str:
        """The hub id or folder that its requests run on."""
        return version.served_llm(settings)

    def open_generator(self, model: str, settings: RuntimeSettings) -> Generator:
        return open_generator(model, settings)

    # The verify stage

    def finish(self, draft: Draft, output: Ids, entails: Entails) -> tuple[Plan, Wording | None]:
        """The plan, with whatever the output adds to it, and the output's text if that may be served."""
        return draft.plan, None

    # `rexha train`

    def examples(self, snapshot: Workspace, targets: Sequence[Target], tokens: Tokens) -> Iterator[Example]:
        """For the language model, from a snapshot without the targets. Other models train apart."""
        return iter(())
