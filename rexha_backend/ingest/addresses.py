"""The IP addresses that `to_text` leaves in, because what earlier releases stored rests on its output."""

import re
from ipaddress import IPv4Address, ip_address

from rexha_backend.digest import review_digest
from rexha_backend.ingest.text import THREE_DOTS
from rexha_backend.store.writer import Review

MASK = "[IP]"
IPV4 = re.compile(
    r"(?P<label>\b(?:ip(?:v4)?(?: address)?|version|firmware)\W{1,3})?"
    r"(?<![\w.])(?P<address>\d(?:\.\d{1,3}){3})(?!\.?\d)",
    re.I | re.A,
)
IPV6 = re.compile(r"(?<!\w)(?:[\da-f]{4}|:)(?:::?[\da-f]{1,4}){1,7}(?:::)?(?!\w|\.\d)", re.I | re.A)
TWO_COLONS = re.compile(r":[\da-fA-F]{0,4}:")  # starts with a literal, so it is far quicker to rule out


def masked(text: str) -> str:
    if THREE_DOTS.search(text):
        text = IPV4.sub(_mask_ipv4, text)
    if TWO_COLONS.search(text):
        text = IPV6.sub(lambda found: MASK if is_address(found[0]) else found[0], text)
    return text


def _mask_ipv4(found: re.Match[str]) -> str:
    """With a first number of one digit, it could as well be a version."""
    try:
        numbers = IPv4Address(found["address"]).packed
    except ValueError:
        return found[0]
    label = found["label"] or ""
    # Two of the last three numbers reach 10 in over 99% of addresses, and in few versions.
    is_likely = label.lower().startswith("ip") if label else sum(number >= 10 for number in numbers) >= 2
    return label + MASK if is_likely else found[0]


def is_address(text: str) -> bool:
    """Of IPv6, only the ranges that are in use, which leaves out "3::2" and "cafe::bad"."""
    if ":" not in text and "." not in text:
        return False
    try:
        address = ip_address(text)
    except ValueError:
        return False
    return address.version == 4 or address.ipv4_mapped is not None or not address.is_reserved


def with_masked_words(review: Review) -> Review:
    title, text = masked(review.title), masked(review.text)
    if (title, text) == (review.title, review.text):
        return review
    return review._replace(title=title, text=text, digest=review_digest(title, text))
