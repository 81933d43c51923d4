"""`rexha profile`"""

import argparse
from contextlib import closing

from rexha_backend.api.profiles import GetProfileRequest, GetProfileResponse, read_profile
from rexha_backend.cli.explain import printable
from rexha_backend.cli.options import add_language
from rexha_backend.plugins import load_policy
from rexha_backend.types import Query
from rexha_backend.versions import active_version
from rexha_backend.workspace import Workspace
from rexha_backend.writes import check_ids


def add_arguments(parser: argparse.ArgumentParser) -> None:
    subject = parser.add_mutually_exclusive_group(required=True)
    subject.add_argument("--item", metavar="ID", help="an item's highlights")
    subject.add_argument("--user", metavar="ID", help="a shopper's tastes")
    add_language(parser)


def run(args: argparse.Namespace) -> GetProfileResponse:
    check_ids(args.user if args.item is None else args.item)
    language = Query.of(item_id="any", language=args.language).language
    request = GetProfileRequest(item_id=args.item, user_id=args.user, language=language)
    workspace = Workspace()
    active_version(workspace)  # says so if nothing is built
    with closing(load_policy(workspace)) as policy:
        return read_profile(workspace.store, policy, request)


def render(profile: GetProfileResponse) -> str:
    uncounted = profile.provisional and not profile.reviews
    lines = [(profile.title or profile.id) + ("" if uncounted else f" ({profile.reviews:,} reviews)")]
    if profile.text or not profile.provisional:
        lines.append(
            profile.text or "Nothing in its reviews is specific enough, and agreed on enough, to show."
        )
    for each in profile.highlights:
        lines += [
            "",
            f"{'+' if each.polarity == 'praise' else '-'} {each.label} ({each.reviewers:,}): {each.text}",
        ]
        lines += [f'    {evidence.id}: "{evidence.quote}"' for evidence in each.evidence]
    if profile.features:
        named = (f"{each.label} ({each.reviewers:,})" for each in profile.features)
        lines += ["", f"Praised by name: {', '.join(named)}"]
    if profile.safety_review_ids:
        lines += ["", f"Reviews that report a danger: {', '.join(profile.safety_review_ids)}"]
    if profile.provisional:
        lines += ["", "Its highlights are still to be written. `rexha build` or a running server does that."]
    return printable(lines)
