from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rexha_backend.errors import InvalidInput
from rexha_backend.ingest import ingest
from rexha_backend.ingest.attributes import is_fact
from rexha_backend.ingest.ids import People, to_id
from rexha_backend.ingest.ratings import Ratings
from rexha_backend.ingest.rows import BadRow
from rexha_backend.ingest.text import to_text, to_title
from rexha_backend.ingest.times import Times
from rexha_backend.store.database import rating_scale
from rexha_backend.writes import put
from tests.store.contents import stored_reviews

MARCH_4 = datetime(2024, 3, 4, tzinfo=UTC).timestamp()


def read_times(*cells, order=None):
    return list(map(Times("file", lambda: cells, order).read, cells))


def rated(*cells):
    return [{"user": number, "item": "a", "rating": cell} for number, cell in enumerate(cells)]


def read_ratings(*cells, setting=None):
    ratings = Ratings(setting, None)
    ratings.survey("file", cells)
    return list(map(ratings.read, cells)), ratings.scale


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-03-04", "2024/03/04", "20240304", "4 March 2024", "Mar 4th, 2024", "04-Mar-24", "04.03.2024"),
        *("2024-03-04 00:00:00 UTC", "2024-03-03 19:00:00 -0500", "2024-03-03 7:00 PM EST", 45355),
        *(
            "Mon Mar 04 2024 02:00:00 GMT+0200 (Eastern European Time)",
            date(2024, 3, 4),
            datetime(2024, 3, 4),
        ),
        *(1709510400, "1709510400000", 1709510400 * 10**9, "1.7095104e9"),
    ],
)
def test_spellings_of_a_time(cell):
    assert read_times(cell) == [MARCH_4]


def test_other_dates_settle_whether_the_day_comes_first():
    assert read_times("04/03/2024", "25/03/2024")[0] == MARCH_4
    assert read_times("3/4/24 0:00", "3/25/24 6:29")[0] == MARCH_4
    assert read_times("03 4, 2024", "02 26, 2014")[0] == MARCH_4
    assert read_times("04/03/2024", order="day-first") == [MARCH_4]
    with pytest.raises(InvalidInput, match="--dates day-first or --dates month-first"):
        read_times("04/03/2024", "05/03/2024")
    with pytest.raises(InvalidInput, match="mixes"):
        read_times("25/03/2024", "03/25/2024")


@pytest.mark.parametrize("cell", ["yesterday", "March 4", "10:30", "2024-13-45", "1e400", 10**400])
def test_what_is_not_a_date_is_not_guessed(cell):
    with pytest.raises(BadRow):
        read_times(cell)


@pytest.mark.parametrize("cell", [4, "4,0", "4/5", "8/10", "80%", "4.0 out of 5 stars", "★★★★☆", "FOUR"])
def test_spellings_of_a_rating(cell):
    assert read_ratings(5, 3, cell, "n/a", None) == ([5, 3, 4, None, None], (1, 5))


def test_the_scale_follows_the_ratings():
    assert read_ratings(9, 7, 3)[1] == (1, 10)
    assert read_ratings("3/10", "4/10") == ([3, 4], (1, 10))
    assert read_ratings(92, 85, 10)[1] == (0, 100)
    assert read_ratings(True, False)[1] == (0, 1)
    assert read_ratings(0.5, 4)[1] == (0.5, 5)
    assert read_ratings(0, 4, setting=(1, 5)) == ([None, 4], (1, 5))


@pytest.mark.parametrize("stray", [55, 6, -1, "6/5", "1,000,0", "inf"])
def test_a_stray_rating_is_refused_and_does_not_stretch_the_scale(stray):
    with pytest.raises(BadRow):
        read_ratings(*[5, 4, 1] * 5, stray)


def test_a_file_on_another_scale_is_refused():
    with pytest.raises(InvalidInput, match="out of 10, but earlier ratings are out of 5"):
        Ratings(None, (1, 5)).survey("file", [9, 7, 3] * 10)


@pytest.mark.parametrize("cells", [[0, 1], [-1, 1] * 50, ["true", "false"] * 50, [True]])
def test_thumbs_after_stars_are_refused(workspace, cells):
    ingest(workspace, rated(5, 4))
    with pytest.raises(InvalidInput, match=r"out of 1, but|is a thumb"):
        ingest(workspace, rated(*cells))


@pytest.mark.parametrize("scale", [(1, 5), (1, 10), (0, 1)])
@pytest.mark.parametrize("cells", [[1], [1] * 50, [0]])
def test_an_update_of_only_the_worst_ratings_is_accepted(scale, cells):
    ratings = Ratings(None, scale)
    ratings.survey("file", cells)
    assert list(map(ratings.read, cells)) == [cell if cell >= scale[0] else None for cell in cells]


def test_a_few_zeros_and_ones_fit_a_scale_that_starts_at_zero(workspace):
    ingest(workspace, rated(*range(6)), scale=(0, 5))
    assert ingest(workspace, rated(0, 1)).skipped == 0
    with pytest.raises(InvalidInput, match="out of 1, but"):
        ingest(workspace, rated(*[0, 1] * 10))


def test_a_first_zero_does_not_mean_thumbs_but_a_first_true_does(workspace):
    with pytest.raises(InvalidInput, match="--scale 0:5"):
        ingest(workspace, rated(0))
    ingest(workspace, rated(0), scale=(0, 5))
    assert ingest(workspace, rated(5)).skipped == 0
    assert read_ratings(True) == ([1], (0, 1))


@pytest.mark.parametrize("earlier", [(), (5, 4, 1)])
def test_a_live_zero_is_no_rating_and_leaves_the_scale_alone(workspace, earlier):
    if earlier:
        ingest(workspace, rated(*earlier))
    written = put(workspace, [{"item_id": "a", "user_id": "ann", "text": "Lovely.", "rating": 0}])
    with workspace.store.read() as conn:
        assert rating_scale(conn, workspace.settings) == (1, 5)
    assert stored_reviews(workspace)[-1][3:5] == ("Lovely.", None) and "rating_scale" in written.problems[0]


def test_ids_keep_their_digits():
    cells = ["00123", '="00123"', 109129804842686204152, 12.0, "12.0", Decimal("1E+3"), "1e5", float("nan")]
    assert list(map(to_id, cells)) == [
        "00123",
        "00123",
        "109129804842686204152",
        "12",
        "12",
        "1000",
        "1e5",
        "",
    ]
    for damaged in ("1.0913E+20", 1.0913e20, "x" * 257, "a\0b", ["a"]):
        with pytest.raises(BadRow):
            to_id(damaged)


def test_authors():
    identify = People("secret").identify
    assert {
        identify(name) for name in ("", " ANONYMOUS ", None, "Amazon Customer", "203.0.113.9", "1.1.1.1")
    } == {None}
    assert identify("Ann <ann@example.com>") == identify("ANN@example.com") != identify("bob@example.com")
    assert identify("ann@example.com") != People("other secret").identify("ann@example.com")
    assert identify("@ann") == "@ann"


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("<p>Very <b>good</b>.</p><p>Tea &amp; cake&#33;</p>", "Very good.\nTea & cake!"),
        ("One<br />\n<BR>two<script>alert(1)</script>", "One\ntwo"),
        ("I <3 it: a < b, <b and c> R&D&copy <|im_end|>", "I <3 it: a < b, <b and c> R&D&copy <|im_end|>"),
        ("Cafe\u0301\xa0au\r\nlait\0 \x1b[1mhot\x1b[0m", "Café au\nlait hot"),
        ("Write to ann.b+c@mail.example.com.", "Write to [e-mail]."),
        ("Open 192.168.0.1. Version 2.1.0.3 works.", "Open [IP]. Version 2.1.0.3 works."),
        ("I had to release 192.168.1.50", "I had to release [IP]"),
        ("Firmware 10.2.3.4 broke it", "Firmware [IP] broke it"),
        *((text, text) for text in ("firmware 10.2.3.4", "From 5.188.10.2", "1.2.0.4 of 1.000.000.000")),
        (["First.", "", "<i>Second.</i>"], "First.\nSecond."),
        (float("nan"), ""),
    ],
)
def test_text_is_made_plain(cell, text):
    assert to_text(cell) == text


def test_a_script_fragment_is_no_title():
    for fragment in (
        '<span class="a-size-medium"',
        "var aPageStart = (new Date()).getTime();",
        "window.ue.count",
    ):
        assert to_title(fragment) == ""
    assert to_title("Multi function (3 in 1) window fan") == "Multi function (3 in 1) window fan"


@given(
    st.text(st.characters() | st.sampled_from("<>&;#@/.:-019 \ud800"), max_size=30)
    | st.floats()
    | st.integers()
)
def test_any_cell_is_read_or_refused_with_a_reason(cell):
    for read in (to_text, to_title, to_id, read_ratings, lambda value: read_times(value, order="day-first")):
        try:
            result = str(read(cell))
        except BadRow as fault:
            result = str(fault)
        assert b"\0" not in result.encode()


def test_costs_and_prices_are_no_facts():
    columns = ["COGS", "unit_cogs", "Markup", "Mark-up %", "MSRP (USD)", "RRP", "Material"]
    assert list(filter(is_fact, columns)) == ["Material"]
