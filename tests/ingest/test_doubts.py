"""Exports that could be misread are read rightly, or stop the run with the flag to add."""

import json
import re
import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rexha_backend.cli import main
from rexha_backend.errors import InvalidInput
from rexha_backend.ingest import ingest
from rexha_backend.ingest.ids import People
from rexha_backend.ingest.ratings import Ratings
from tests.store.contents import stored_facts, stored_items, stored_reviews

MAY_6 = 1714953600


def table(**columns):
    """Reviews of one item by different people, with these columns besides."""
    rows = zip(*columns.values(), strict=True)
    return [
        {"user": f"u{n}", "item": "tent", "text": "Dry."} | dict(zip(columns, cells, strict=True))
        for n, cells in enumerate(rows)
    ]


def ratings(workspace):
    return [review[4] for review in stored_reviews(workspace)]


def texts(workspace):
    return [review[3] for review in stored_reviews(workspace)]


def stops(workspace, rows, flag, **options):
    with pytest.raises(InvalidInput, match=re.escape(flag)):
        ingest(workspace, rows, **options)
    assert stored_reviews(workspace) == []


@pytest.fixture
def rexha(workspace, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("REXHA_WORKSPACE", str(workspace.path))

    def run(content, flags="", exit_code=0):
        (tmp_path / "a.csv").write_text(content, "utf-8")
        assert main(["ingest", str(tmp_path / "a.csv"), *shlex.split(flags)]) == exit_code
        return capsys.readouterr().err

    return run


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("Sterne", [4, 2], [4, 2]),
        ("guestScore", ["9,5", "6"], [9.5, 6]),
        ("isRecommended", ["Yes", "No"], [1, 0]),
        ("Thumb", ["thumbs_up", "👎"], [1, 0]),
        ("liked", [1] * 6, [1] * 6),
    ],
)
def test_a_column_that_is_plainly_the_rating_is_used(workspace, name, cells, expected):
    others = {"average_rating": [4.1] * len(cells), "helpful_score": [3] * len(cells)}
    ingest(workspace, table(**{name: cells}, **others))
    assert ratings(workspace) == expected


@pytest.mark.parametrize(
    ("role", "name", "cells"),
    [
        ("rating", "q7", [5, 4, 5, 2]),
        ("rating", "verdict", ["4/5", "2/5"]),
        ("rating", "comfort_rating", [1, 2]),
        ("rating", "rate", [80, 95]),
        ("time", "checkout", ["2024-05-06", "2024-05-09"]),
        ("time", "when_bought", [MAY_6, MAY_6 + 5]),
        ("status", "queue", ["open", "rejected"]),
        ("status", "mod_status", ["A", "R"]),
        ("hidden", "flagged_by_staff", [0, 1]),
    ],
)
def test_a_column_that_may_have_a_role_stops_the_run(workspace, role, name, cells):
    stops(workspace, table(**{name: cells}), f"--column {role}={name}")
    assert ingest(workspace, table(**{name: cells}), columns={role: ""}).reviews == len(cells)


def test_columns_about_other_things_are_left_alone(workspace):
    rows = table(
        quantity=[5, 3, 4],
        n=[3, 4, 5],
        verified=[True, False, True],
        order_id=[MAY_6] * 3,
        order_status=["pending", "shipped", "on hold"],
        replied_at=["2024-05-06"] * 3,
        published_image_url=["https://example.com/a.jpg", "", ""],
        approved_by=["kim"] * 3,
        source=["admin", "email", "admin"],
    )
    report = ingest(workspace, rows)
    assert (report.reviews, list(report.files[0].columns)) == (3, ["item", "user", "text"])


@pytest.mark.parametrize("name", ["addedOn", "ts", "published"])
def test_the_time_of_writing_is_preferred_to_that_of_an_edit(workspace, name):
    ingest(workspace, table(last_modified=["2025-01-01"], **{name: ["2024-05-06"]}))
    assert stored_reviews(workspace)[0][5] == MAY_6


def test_a_spreadsheets_day_number_is_a_time_under_a_plain_name(workspace):
    ingest(workspace, table(CREATEDON=[45418]))
    assert stored_reviews(workspace)[0][5] == MAY_6


def test_words_before_a_date_are_skipped_and_other_dates_name_the_flag(workspace):
    stops(workspace, table(date=["3 weeks ago", "mai 2024"]), "--column time=")
    ingest(workspace, table(date=["Reviewed in Canada on May 6, 2024", "Visit: 2024-05-06", "On 6 May 2024"]))
    assert [review[5] for review in stored_reviews(workspace)] == [MAY_6] * 3


@pytest.mark.parametrize(
    "columns",
    [
        {"isVisible": ["true", "false"]},
        {"ISVISIBLE": [1, 0]},
        {"removed_at": ["0000-00-00 00:00:00", "2024-05-06 10:00:00"]},
        {"decision": ["Approved", "Rejected"]},
        {"status": ["published", "published"], "is_fake": [0, 1]},
        *({"status": ["live", status]} for status in ("Fraudulent", "user banned", "ABUSE")),
    ],
)
def test_moderation_is_found_under_other_names(workspace, columns):
    ingest(workspace, table(**columns))
    assert [review[0] for review in stored_reviews(workspace)] == ["u0"]


def test_an_unknown_status_stops_the_run_until_it_is_placed(workspace, rexha):
    file = "user,item,text,status\na,tent,Dry.,Freigegeben\nb,tent,Wet.,Gesperrt\n"
    assert "--published Freigegeben" in rexha(file, exit_code=2)
    assert "--unpublished Gesperrt" in rexha(file, "--published freigegeben", exit_code=2)
    assert stored_reviews(workspace) == []
    rexha(file, "--published Freigegeben --unpublished Gesperrt")
    assert texts(workspace) == ["Dry."]


@pytest.mark.parametrize(
    ("cells", "flag", "scale", "expected"),
    [
        ([45, 40, 20], "--scale 10:50", (10, 50), [45, 40, 20]),
        ([7, 6, 2, 5] * 5, "--scale 1:7", (1, 7), [7, 6, 2]),
        ([0.9, 0.4, 1], "--scale 0:1", (0, 1), [0.9, 0.4, 1]),
        ([-2, -1, 2], "--scale=-2:2", (-2, 2), [-2, -1, 2]),
        ([1] * 5, "--scale 0:1", (0, 1), [1, 1, 1]),
        ([0, 4, 5], "--scale 1:5", (1, 5), [None, 4, 5]),
        ([0, 4, 5], "--scale 0:5", (0, 5), [0, 4, 5]),
        ([0, 80, 100], "--scale 1:100", (1, 100), [None, 80, 100]),
    ],
)
def test_a_doubtful_scale_stops_the_run_until_it_is_stated(workspace, cells, flag, scale, expected):
    stops(workspace, table(rating=cells), flag)
    ingest(workspace, table(rating=cells), scale=scale)
    assert ratings(workspace)[:3] == expected


def test_a_stated_scale_is_remembered_and_another_is_converted(workspace, rexha):
    ingest(workspace, table(rating=[50, 40, 30] * 7), scale=(10, 50))
    assert ingest(workspace, table(rating=[50, 40, 30] * 7)).written == 0
    rexha("user,item,rating\na,mat,4\nb,mat,0\n", "--scale 1:5")
    assert ratings(workspace)[-2:] == [40, None]
    assert "worst rating and then the best" in rexha("user,item\na,b\n", "--scale 5:1", exit_code=2)


def test_likes_after_stars_are_not_one_star(workspace):
    ingest(workspace, table(rating=[5, 3]))
    likes = [{"user": n, "item": "mat", "rating": 1} for n in range(5)]
    with pytest.raises(InvalidInput, match="--scale 0:1"):
        ingest(workspace, likes)
    ingest(workspace, likes, scale=(0, 1))
    assert ratings(workspace)[2:] == [5] * 5


def test_a_scale_in_the_columns_name_is_believed(workspace):
    ingest(workspace, table(**{"Rating (1-10)": [4, 0]}))
    ingest(workspace, [{"user": "ann", "item": "mat", "rating": 9}])
    assert ratings(workspace) == [4, None, 9]


@settings(max_examples=50, derandomize=True)
@given(*[st.sampled_from([(0, 1), (-1, 1), (1, 5), (1, 7), (10, 50), (0, 100)])] * 2)
def test_conversion_keeps_the_order_and_the_best(old, new):
    reader = Ratings(None, new, old)
    worst, middle, best = (reader.read(value) for value in (old[0], sum(old) / 2, old[1]))
    assert new[0] <= worst <= middle < best == new[1]


def test_several_texts_are_one_with_pros_and_cons_under_headings(workspace, rexha):
    file = "user,item,What I disliked,Upsides,Story,More\n"
    file += 'a,tent,"Heavy\nNoisy zip",Roomy,Used twice.,In May.\nb,tent,No Negative,Dry,,\n'
    flags = "--column 'text=What I disliked' --column text=Upsides --column text=Story,More"
    rexha(file, flags)
    assert texts(workspace) == [
        "Used twice.\nIn May.\nPros:\nRoomy\nCons:\nHeavy\nNoisy zip",
        "Pros:\nDry",
    ]
    assert "takes one column" in rexha(file, "--column user=Story --column user=More", exit_code=2)


def test_pros_and_cons_need_no_flags_and_can_be_named(workspace):
    ingest(workspace, [{"user": "a", "item": "tent", "Likes": "Roomy", "Dislikes": "Heavy"}])
    ingest(workspace, [{"user": "b", "item": "tent", "q1": "Dry", "q2": "Loud"}], columns={"cons": "q2"})
    assert texts(workspace) == ["Pros:\nRoomy\nCons:\nHeavy", "Cons:\nLoud"]


def test_pros_beside_a_text_are_pointed_out_and_change_no_id(workspace):
    ingest(workspace, table(rating=[4]))
    report = ingest(workspace, table(rating=[4], pros=["Roomy"]))
    assert report.written == 0
    assert "--column text=text --column text=pros" in report.notes[0]


def test_the_likeliest_text_is_advised_first(workspace):
    row = {"user": "a", "item": "film", "Cast": "Al Roy, Bo Tan, Cy Orr", "Notes": "It drags in the middle."}
    stops(workspace, [row], "Add --column text=Notes")
    stops(workspace, [{"user": "a", "item": "tent", "感想": "とても軽くて組み立てやすい"}], "text=感想")


def test_one_persons_library_has_no_shoppers(workspace):
    rows = [
        {"ISBN": isbn, "Title": "Dunes", "Author": "Ivo Lark", "my_stars": stars, "my_review": words}
        for isbn, stars, words in (("1", 4, "Tense."), ("2", 0, "Not finished."), ("3", 0, ""))
    ]
    assert ingest(workspace, rows).files[0].bad == 0
    assert stored_reviews(workspace) == [
        (None, "1", "", "Tense.", 4, None),
        (None, "2", "", "Not finished.", None, None),
    ]
    assert stored_items(workspace)["1"] == ("Dunes", "")


def test_an_author_who_goes_with_the_item_is_doubted(workspace):
    rows = [
        {"item": item, "author": item.title(), "text": text} for item in "ab" for text in ("Ok.", "Dull.")
    ]
    stops(workspace, rows, "--column user=")
    assert ingest(workspace, rows, columns={"author": "author"}).users == 2


def test_placeholders_are_nobody_and_names_are_somebody():
    identify = People("secret").identify
    placeholders = [
        "Etsy buyer",
        "Client d'Amazon",
        "Ein Google-Nutzer",
        "Amazon カスタマー",
        "Anonimo",
        "匿名",
    ]
    assert [name for name in placeholders if identify(name)] == []
    names = ["Customer B", "user 17", "power_user", "shopper", "Ola Guest", "Anona"]
    assert list(map(identify, names)) == names


def test_a_name_with_many_reviews_of_one_item_is_pointed_out(workspace):
    rows = [{"item": "tent", "nickname": "Camper", "text": f"Night {n}."} for n in range(5)]
    assert "--guest Camper" in ingest(workspace, rows, dry_run=True).notes[0]
    assert ingest(workspace, rows, guests=["Camper"]).notes == []


@pytest.mark.parametrize(
    ("more", "count"),
    [
        ({}, 3),
        ({"date": "2024-05-06"}, 3),
        ({"date": "2024-05-06 10:41:07"}, 1),
        ({"user": "ann"}, 1),
        ({"text": "It stayed dry through three nights of heavy rain."}, 1),
    ],
)
def test_rows_are_merged_only_when_they_are_surely_one_review(workspace, more, count):
    row = {"item": "tent", "text": "Great", "rating": 5} | more
    ingest(workspace, [row])
    assert ingest(workspace, [row] * 3).reviews == count
    assert ingest(workspace, [row] * 3).written == 0


@pytest.mark.parametrize("indent", [None, 2])
def test_rows_are_found_under_any_key_and_unwrapped(workspace, tmp_path, indent):
    entry = {"user": {"id": {"$t": "ann"}}, "body": {"#text": "Dry.", "@lang": "en"}, "g:stars": {"value": 4}}
    feed = {"channel": {"links": [{"href": "x"}], "opinions": [entry]}}
    (tmp_path / "a.json").write_text(json.dumps(feed, indent=indent))
    ingest(workspace, tmp_path / "a.json", about="tent")
    assert stored_reviews(workspace) == [("ann", "tent", "", "Dry.", 4, None)]


def test_a_document_without_rows_says_where_they_were_looked_for(workspace, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps({"payload": {"list": [{"a": 1}]}}))
    stops(workspace, tmp_path / "a.json", "looked for at its top level", about="tent", columns={"user": ""})


@pytest.mark.parametrize(("encoding", "failed"), [(None, "utf-8"), ("windows-1252", "cp1252")])
def test_an_undecodable_file_names_its_line_and_other_encodings(workspace, tmp_path, encoding, failed):
    (tmp_path / "a.csv").write_bytes(b"user,item,text\n" + b"a,b,Dry.\n" * 9000 + b"c,d,\x81\x40\n")
    with pytest.raises(InvalidInput, match=f"line 9002 is not {failed} text") as refusal:
        ingest(workspace, tmp_path / "a.csv", encoding=encoding)
    assert f"--encoding {failed}" not in str(refusal.value)


def test_zero_and_one_are_no_and_yes_unless_they_count(workspace):
    rows = [
        {"id": "a", "leakproof": 1, "parking": 0, "bedrooms": 0, "specs": {"hasLid": 0}},
        {"id": "b", "leakproof": "1.0", "parking": "Y", "bedrooms": 1},
    ]
    ingest(workspace, items=rows, facts=[{"item": "c", "relation": "oven safe", "value": "0"}])
    assert [f"{relation}: {value}" for _, relation, value in stored_facts(workspace)] == [
        *("leakproof: yes", "parking: no", "bedrooms: 0", "has lid: no"),
        *("leakproof: yes", "parking: yes", "bedrooms: 1", "oven safe: no"),
    ]


def test_only_what_is_plainly_for_shoppers_is_a_fact_and_the_rest_is_named(workspace):
    shown = ["Pole material", "country_of_origin", "Weight (kg)", "brandName"]
    held = ["rma_percent", "planner", "abc_category", "returned_colour", "Bin"]
    item = {"id": "tent", "attributes": {"doors": 2, "recall_date": "2020"}} | dict.fromkeys(
        shown + held, "x"
    )
    report = ingest(workspace, items=[item])
    assert report.files[0].unused_columns == held
    assert ", ".join(held) in report.notes[0] and "--column 'items.fact=attributes," in report.notes[0]
    assert len(stored_facts(workspace)) == len(shown) + 1
    assert ingest(workspace, items=[item], columns={"fact": ["planner", "Bin"]}).notes == []
    assert [fact[1] for fact in stored_facts(workspace)[-2:]] == ["planner", "bin"]
