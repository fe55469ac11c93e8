"""Names and marking words of model-written texts in several languages, and the real encoder on feelings."""

import numpy as np
import pytest

from clausewise import Transformer
from clausewise.backbones.encoder import for_prediction
from clausewise.core.arrays import unit
from clausewise.core.progress import Reporter
from clausewise.discovery.encoders import ENGLISH, MULTILINGUAL, encoder_for
from clausewise.discovery.feelings import Feelings
from clausewise.discovery.naming import Namer
from clausewise.discovery.words import StopWords

GROUPS = {
    "English": {
        "dark mode": ["Why didn't you add a dark mode?", "I don't see the dark mode", "dark mode doesn't exist here"],
        "refund": ["Where is the refund that I was promised?", "It's been weeks and no refund", "I'd like a refund"],
    },
    "German": {
        "Lieferung": ["Die Lieferung war auch zu spät", "Wo ist die Lieferung von euch?", "Auch die Lieferung fehlt"],
        "Rechnung": ["Das muss der Rechnung fehlen", "Das muss eine Rechnung sein", "Mit der Rechnung stimmt nichts"],
    },
    "Spanish": {
        "factura": ["No entiendo la factura de este mes", "La factura que me llegó", "Hay un error en la factura"],
        "pedido": ["El pedido no ha llegado todavía", "¿Dónde está el pedido?", "Quiero cambiar el pedido"],
    },
    "French": {
        "accueil": ["L'accueil était très froid", "Nous avons aimé l'accueil", "Rien à dire sur l'accueil du soir"],
        "dessert": ["Le dessert est arrivé trop tard", "Je ne reprendrai pas le dessert", "Le dessert du chef"],
    },
    "Chinese": {
        "快递员": ["我的快递员没有来", "这个快递员的态度差", "快递员把东西弄丢了"],
        "发票": ["我的发票在哪里", "请给我开发票", "发票的金额错了"],
    },
}


@pytest.mark.parametrize("language", GROUPS)
def test_a_name_is_the_shared_phrase_and_never_a_stop_word_user_name_or_link(language, vectors):
    texts = [
        f"@user_{number} {text} https://example.com/page{number}"
        for number, group in enumerate(GROUPS[language].values())
        for text in group
    ]
    plain = [text for group in GROUPS[language].values() for text in group]
    namer = Namer(texts, vectors.of(plain), vectors.encoder, StopWords(plain))
    for found, name in zip(namer.names([[0, 1, 2], [3, 4, 5]]), GROUPS[language], strict=True):
        assert (found.name, found.words, found.share) == (name, name.lower().split(), 1)


def test_groups_with_no_word_to_go_by_still_get_different_names(vectors):
    texts = ["it is", "it is", "👍", "👍"]
    names = Namer(texts, vectors.of(texts), vectors.encoder, StopWords(texts)).names([[0], [1], [2, 3]])
    assert [each.name for each in names] == ["it is", "it is (2)", "👍"]


@pytest.mark.parametrize(("language", "encoder"), [("English", ENGLISH), ("German", MULTILINGUAL)])
def test_the_encoder_follows_the_language(language, encoder):
    assert encoder_for([text for group in GROUPS[language].values() for text in group]) == encoder


@pytest.mark.download
def test_the_real_encoder_tells_feelings_from_subjects():
    encoder = for_prediction(Transformer(ENGLISH).create([], Reporter()).eval())
    feelings = Feelings(encoder, StopWords([]))
    empty, telling = ["Fantastic!", "superb, cheers", "such nice apps"], ["superb breakfast", "it crashes", "too noisy"]
    assert feelings.say_nothing(empty + telling) == [True] * 3 + [False] * 3

    vectors = encoder.represent(["unpleasant receptionist", "fantastic receptionist", "fantastic breakfast"])
    before, after = (points[1] @ (points[0] - points[2]) for points in (unit(vectors), feelings.removed_from(vectors)))
    assert after > np.maximum(before, 0)


def test_a_broad_group_that_no_phrase_marks_is_named_by_several(vectors):
    towns = [f"{first}{second}town" for first in "abcde" for second in "aeiou"]
    texts = [f"{opening} {town}" for town in towns for opening in ("to", "from")] + ["the refund", "a refund"] * 20
    namer = Namer(texts, vectors.of(texts), vectors.encoder, StopWords(texts))
    broad, narrow = (name.name.split(" / ") for name in namer.names([range(50), range(50, 90)]))
    assert len(set(broad) & set(towns)) == 3
    assert narrow == ["refund"]
