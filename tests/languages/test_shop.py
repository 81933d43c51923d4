"""A shop in several languages, with the real models."""

import json
from contextlib import closing

import httpx
import pytest

from rexha.v1 import explainer_pb2 as pb
from rexha_backend import Explainer, writes
from rexha_backend.api.profiles import GetProfileRequest, read_profile
from rexha_backend.building.languages import choose_languages
from rexha_backend.building.profiler import Profiler
from rexha_backend.cli import main
from rexha_backend.errors import InvalidInput
from rexha_backend.languages import LANGUAGES
from rexha_backend.plugins import load_policy
from rexha_backend.plugins.blocklist import update_blocks
from rexha_backend.server.launcher import launch
from rexha_backend.store.languages import Languages, load_languages
from rexha_backend.store.owners import load_owners
from rexha_backend.store.schema import profiles, readings
from rexha_client import Client
from tests.changes import rows, with_settings
from tests.languages.conftest import QUICK
from tests.languages.shop import BOILS, CATALAN, FLAN, HANDLE, HEALTH, INNS, LID, PLANTED, REVIEWS


@pytest.fixture(scope="module")
def explainer(spanish_build):
    with Explainer(spanish_build[0]) as opened:
        yield opened


def profile(workspace, **request):
    with closing(load_policy(workspace)) as policy:
        return read_profile(workspace.store, policy, GetProfileRequest(**request))


def test_the_first_build_chooses_the_reader_says_so_and_stays_with_it(
    spanish_build, spanish, sample_workspace
):
    _, report = spanish_build
    assert (report.multilingual, report.language) == (True, "es")
    assert "Chose the multilingual reader" in report.notes[0] and "% Spanish" in report.notes[0]
    english = [{"item_id": "kettle", "text": f"It boils {n} cups of water very quickly."} for n in range(200)]
    writes.put(spanish, english)
    assert choose_languages(spanish) == (Languages(True, "es"), [])
    assert choose_languages(with_settings(spanish, reader="english")).languages == Languages()
    with sample_workspace.store.read() as conn:
        assert load_languages(conn) == Languages()


def test_opinions_in_every_language_count_towards_one_highlight(spanish):
    [boils] = [each for each in profile(spanish, item_id="kettle").highlights if each.text == BOILS["es"]]
    assert 7 <= boils.reviewers <= len(BOILS)
    assert [each.quote for each in boils.evidence] == [BOILS["es"]]


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_text_is_in_the_requested_language_alone(explainer, language):
    told = explainer.explain("", "kettle", language=language, max_length=400)
    assert told.language == language and BOILS[language].rstrip(".。") in told.text
    allowed = {BOILS[language], *(HANDLE + LID if language == "es" else ())}
    assert {each.quote for each in told.evidence} <= allowed
    assert ("reviewer" in told.text + told.disclosure or "reviews" in told.disclosure) == (language == "en")


def test_the_default_is_the_main_language_with_its_drawback_and_no_unchecked_claim(explainer, spanish):
    told = explainer.explain("", "kettle")
    assert (told.language, told.source, told.provisional) == ("es", "extractive", False)
    assert "Pero hay quejas como esta: «La tapa" in told.text
    assert told.caveats[0].text.startswith("Hay quejas como esta: «La tapa")
    assert explainer.explain("", "kettle", language="es-MX") == told
    assert 0 < len(explainer.explain("", "kettle", max_length=40).text) <= 40
    stored = "".join(json.dumps(json.loads(row.tally), ensure_ascii=False) for row in rows(spanish, profiles))
    assert HANDLE[0] in stored and CATALAN not in stored
    assert not any(claim in stored for claim in HEALTH)


def test_facts_and_ratings_keep_to_the_language_too(explainer):
    texts = {
        code: explainer.explain("", "tray", language=code, generate=False) for code in ("es", "en", "fr")
    }
    assert texts["es"].text == "Una bandeja de bambú con patas plegables."
    assert texts["en"].text == "A tray for breakfast in bed."
    assert (texts["fr"].text, texts["fr"].source) == ("", "none")
    assert explainer.explain("", "toaster").text == "Nota media: 1 sobre 5, con 1 valoración."
    with pytest.raises(InvalidInput, match="give one of en, es"):
        explainer.explain("", "kettle", language="tlh")


def test_blocks_and_deletions_reach_every_language(spanish):
    update_blocks(spanish.store, {"word": ["お湯"]}, {})
    [french] = [each["id"] for each in REVIEWS if each["text"] == BOILS["fr"]]
    writes.delete(spanish, review_ids=[french])
    shown = {code: profile(spanish, item_id="kettle", language=code).text for code in ("ja", "fr", "zh")}
    assert shown == {"ja": "", "fr": "", "zh": f"“{BOILS['zh']}”"}


def test_an_unbuilt_item_is_quoted_or_asks_for_a_build(spanish):
    writes.put(spanish, [{"item_id": "new", "text": "Die Käsespätzle sind herrlich cremig.", "rating": 5}])
    with Explainer(spanish) as explainer:
        german, french = (explainer.explain("", "new", language=code) for code in ("de", "fr"))
    assert german.provisional and "„Die Käsespätzle sind herrlich cremig“" in german.text
    assert not french.text and "Run `rexha build`" in french.notice


def test_no_interface_serves_a_planted_detail(spanish, tmp_path, capsys, monkeypatch):
    served = [row.summary + str(row.opinions) for row in rows(spanish, readings)]
    authors = [each["user_id"] for each in REVIEWS if each["text"] in PLANTED.values()]
    with (
        launch(workspace=spanish.path, worker=False, triton=False, **QUICK) as server,
        Client(server.address, timeout=120) as client,
    ):
        for language in ("es", "fr", "de", "it", "pt", "ja"):
            for told in client.explain("", INNS, pb.Options(language=language)).explanations:
                assert (told.language, FLAN.rstrip(".") in told.text) == (language, language == "es")
                served += [told.text, told.label, *(each.quote for each in told.evidence)]
            subjects = [{"item_id": each} for each in INNS] + [{"user_id": each} for each in authors]
            served += [client.profile(**each, language=language).text for each in subjects]
            body = {"item_ids": INNS, "options": {"language": language}}
            answer = httpx.post(
                f"{server.http_address}/v1/explain", json=body, timeout=120
            ).raise_for_status()
            served.append(str(answer.json()))
    monkeypatch.setenv("REXHA_WORKSPACE", str(spanish.path))
    (tmp_path / "pairs.csv").write_text("user_id,item_id\n" + "".join(f",{each}\n" for each in INNS))
    output = tmp_path / "out.jsonl"
    assert main(["batch", str(tmp_path / "pairs.csv"), "--output", str(output), "--language", "es"]) == 0
    assert main(["profile", "--item", INNS[0], "--language", "es"]) == 0
    served += [output.read_text(), capsys.readouterr().out]
    assert all(FLAN in each for each in served[-2:])
    assert [secret for secret in PLANTED if secret in "".join(served)] == []


WRITTEN = {
    "Spanish": {
        "boils": "el agua hierve muy rápido | Hierve rápido",
        "asa": "el asa no se calienta y viene con cinco años de garantía gratis | Asa fría",
        "tapa": "the lid leaks when pouring | Leaky lid",
    },
    "German": {
        "boils": "das Wasser kocht schnell, sagt Frau Petra Lindner | Kocht schnell",
        "asa": "der Griff bleibt kühl | Kühler Griff",
        "tapa": "der Deckel ist vollkommen dicht | Dichter Deckel",
    },
}


def test_a_strong_writer_writes_each_named_language_through_a_gate(spanish, endpoint):
    def line(sentence):
        [replies] = [own for name, own in WRITTEN.items() if f"label in {name}" in endpoint.instructions[-1]]
        return replies["tapa" if "tapa" in sentence else "asa" if "El " in sentence else "boils"]

    endpoint.line = line
    settings = endpoint.settings | {"languages": ["de"], "endpoint_concurrency": 1}
    with spanish.store.read() as conn:
        owners = load_owners(conn, "item", [1])
    with closing(Profiler(with_settings(spanish, **settings), "grounded")) as profiler:
        [built], [again] = profiler.profile("item", owners), profiler.profile("item", owners)
    assert len(endpoint.items) == 2 and again.tally == built.tally
    written = {(each.language, each.text) for each in built.tally.highlights if not each.quoted}
    assert written == {("es", "El agua hierve muy rápido."), ("de", "Der Griff bleibt kühl.")}
    assert any(each.text in LID for each in built.tally.highlights)
