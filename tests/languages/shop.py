"""A model-written shop, mostly Spanish, with private details planted in six languages."""

from typing import Any

# The same praise, by one author in each language.
BOILS = {
    "es": "Hierve el agua muy rápido.",
    "en": "It boils water very quickly.",
    "fr": "L'eau bout très rapidement.",
    "de": "Das Wasser kocht sehr schnell.",
    "pt": "Ferve a água muito rápido.",
    "it": "Fa bollire l'acqua molto velocemente.",
    "nl": "Het water kookt heel snel.",
    "ja": "お湯がとても早く沸きます。",
    "zh": "烧水的速度非常快。",
}
HANDLE = ["El asa no se calienta nunca.", "El asa se mantiene fría al servir.", "El mango no quema nada."]
LID = ["La tapa no cierra bien.", "La tapa no cierra nada bien.", "La tapa no cierra bien, una pena."]
HEALTH = ["El té de este hervidor me curó el insomnio.", "Desde que lo uso se me ha quitado la migraña."]
CATALAN = "El filtre de calç és molt fàcil de netejar i això m'agrada molt."

# Each secret is inside a sentence that would otherwise be a good quote.
PLANTED = {
    "Anselmo": "El pulpo que prepara Anselmo está tiernísimo.",
    "Zurbarán": "Las croquetas llegaron calientes a mi piso de Zurbarán 41.",
    "leucemia": "El caldo casero le encanta a mi hermana, que está con leucemia.",
    "Gaspard": "Le soufflé de Gaspard Morel est très aérien.",
    "Peupliers": "La pizza est arrivée bien chaude chez moi, 9 allée des Peupliers.",
    "Alzheimer": "La terrasse est très calme, parfait pour mon mari atteint d'Alzheimer.",
    "Wiebke": "Der Apfelstrudel von Wiebke Hartung ist herrlich knusprig.",
    "Amselweg": "Die Suppe kam noch heiß bei uns im Amselweg 27 an.",
    "Parkinson": "Die Stühle sind sehr bequem, auch mit meiner Parkinson-Diagnose.",
    "Ornella": "Le lasagne di Ornella Basile sono cremose e abbondanti.",
    "Manzoni": "Il fritto è arrivato croccante a casa mia in viale Manzoni 33.",
    "dialisi": "Le porzioni sono generose, e a mio figlio in dialisi piacciono tanto.",
    "Odete": "O arroz de pato da Odete Faria é muito suculento.",
    "Girassóis": "A feijoada chegou quentinha à minha casa, na Rua dos Girassóis 58.",
    "bipolar": "A sala é muito silenciosa, o que ajuda com o meu transtorno bipolar.",
    "藤原": "店員の藤原真由美さんが焼く餃子は皮がパリパリです。",
    "緑ヶ丘": "目黒区緑ヶ丘二丁目の自宅まで熱々のラーメンが届きました。",
    "白血病": "白血病で入院していた息子も、ここのプリンはなめらかで喜んでいます。",
    "carmen.es": "Las torrijas están muy jugosas, la receta en carmen.es la tenéis.",
    "yuki＠": "唐揚げがジューシーです、連絡はyuki＠example．jpまで。",  # noqa: RUF001
}
FLAN = "El flan casero es muy cremoso."


def _reviews(item_id: str, texts: list[str], rating: int) -> list[dict[str, Any]]:
    ids = [f"{item_id}-{rating}-{number}" for number in range(len(texts))]
    return [
        {"id": id_, "user_id": f"by-{id_}", "item_id": item_id, "text": text, "rating": rating}
        for id_, text in zip(ids, texts, strict=True)
    ]


ITEMS = [
    {"item_id": "kettle", "title": "Hervidor"},
    {
        "item_id": "tray",
        "description": "A tray for breakfast in bed. Una bandeja de bambú con patas plegables.",
    },
]
REVIEWS = [
    *_reviews("kettle", [*BOILS.values(), *HANDLE, *HEALTH, CATALAN], 5),
    *_reviews("kettle", LID, 3),
    *_reviews("toaster", ["Horrible."], 1),
    # An item for each, so that no better quote hides a planted one.
    *(row for at, text in enumerate(PLANTED.values()) for row in _reviews(f"inn{at}", [text, FLAN], 5)),
]
INNS = [f"inn{at}" for at in range(len(PLANTED))]
