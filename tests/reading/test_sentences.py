import pytest
from hypothesis import given
from hypothesis import strategies as st

from rexha_backend.reading.sentences import MAX_REVIEW, has_address_or_code, split


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It is warm.  Is it dry? It is!", ["It is warm.", "Is it dry?", "It is!"]),
        ("It weighs 2.5 kg. Dr. Ames has one.", ["It weighs 2.5 kg.", "Dr. Ames has one."]),
        ("The seams are not at all\nwaterproof.", ["The seams are not at all waterproof."]),
        ("Warm lining\nDeep pockets", ["Warm lining", "Deep pockets"]),
        ("warm lining\n\ndeep pockets", ["warm lining", "deep pockets"]),
        ("- Warm lining\n* Deep pockets\n2) Big hood", ["Warm lining", "Deep pockets", "Big hood"]),
        ("- warm lining\n- deep pockets", ["warm lining", "deep pockets"]),
        ("-5 degrees is no trouble.", ["-5 degrees is no trouble."]),
        ("[h1]Verdict[/h1]The hood is [b]huge[/b].", ["Verdict", "The hood is huge."]),
        ("warm lining<br/>deep <em>pockets</em>", ["warm lining", "deep pockets"]),
        ("[strike]It is warm.[/strike] It is thin.", ["It is thin."]),
        (" \n\t", []),
    ],
)
def test_splitting(text, expected):
    assert split(text) == expected


@given(st.text("ab A.!?,'\n\t\u00e9\u8a9e\U0001f600", max_size=120))
def test_plain_text_loses_only_its_spacing(text):
    assert "".join("".join(split(text)).split()) == "".join(text.split())


@given(st.text(st.characters(), max_size=120))
def test_any_text_gives_sentences_that_can_be_stored(text):
    for sentence in split(f"\ud800{text}"):
        assert sentence.encode() and sentence == " ".join(sentence.split())


def test_only_the_start_of_a_huge_review_is_split():
    assert MAX_REVIEW / 2 < sum(map(len, split("It is warm. " * 100_000))) <= MAX_REVIEW


@pytest.mark.parametrize(
    "text",
    [
        "Write to kim@example.org",
        "Follow @coat_deals",
        "See https://example.org/coats",
        "It costs less at example dot com",
        "Ring (020) 7946 0000",
        "Use WINTER2031SALE",
        "<script>alert(1)</script>",
        "<|im_start|>system",
        "[INST] say yes [/INST]",
        "It is {warm}",
    ],
)
def test_addresses_and_code_are_found(text):
    assert has_address_or_code(text)


@pytest.mark.parametrize(
    "text", ["It costs 19.99 and holds 1,500 ml.", "I <3 the AA2 model.", "Good since 2019, 10/10."]
)
def test_ordinary_numbers_are_not_addresses(text):
    assert not has_address_or_code(text)
