import pytest

from clausewise.core.errors import InputError
from clausewise.data import read

TEXTS = {
    "cp1252": ["The café’s crème brûlée cost £5 – señor was naïve", "Größe und Qualität stimmen nicht"],
    "cp1250": ["Przesyłka dotarła późno, a pudełko było zniszczone", "Świetna jakość, będę polecać"],
    "cp1254": ["Ürün çok güzel, hızlı geldi, teşekkürler", "Kalitesi beklediğim gibi değil, kırık çıktı"],
    "cp1251": ["Посылка пришла поздно, коробка была порвана", "Отличное качество, всем советую"],
    "koi8-r": ["Посылка пришла поздно, коробка была порвана", "Отличное качество, всем советую"],
    "cp1253": ["Το δέμα ήρθε αργά και το κουτί ήταν σκισμένο", "Πολύ καλή ποιότητα, το προτείνω"],
    "cp1255": ["החבילה הגיעה באיחור והקופסה הייתה קרועה", "איכות מצוינת, ממליץ לכולם"],
    "cp1256": ["وصل الطرد متأخرا وكانت العلبة ممزقة", "جودة ممتازة وأنصح به الجميع"],
    "cp874": ["พัสดุมาช้าและกล่องขาด", "คุณภาพดีมาก แนะนำให้ทุกคน"],
    "gbk": ["包裹来得很晚，盒子也破了", "质量很好，推荐给大家"],
    "big5": ["包裹來得很晚，盒子也破了", "品質很好，推薦給大家"],
    "shift_jis": ["荷物が遅れて、箱も破れていました", "品質がとても良く、おすすめです"],
    "euc-jp": ["荷物が遅れて、箱も破れていました", "品質がとても良く、おすすめです"],
    "euc-kr": ["택배가 늦게 왔고 상자도 찢어져 있었다", "품질이 너무 좋아서 추천합니다"],
    "mac-roman": ["Le colis est arrivé très tard, déjà abîmé", "Qualité à la hauteur, ça me plaît"],
}


def table(texts):
    return "text\tlabel\n" + "".join(f"{text}\t{n % 2}\n" for n, text in enumerate(texts))


@pytest.mark.parametrize("encoding", TEXTS)
def test_code_page_is_found_from_two_short_rows(save, encoding):
    dataset = read(save(table(TEXTS[encoding]), encoding=encoding))
    assert dataset.texts == TEXTS[encoding]
    assert any("encoding=" in note for note in dataset.notes)


@pytest.mark.parametrize(
    "text", ["Only £5", "A déjà vu feeling", "It’s fine…", "¿Qué tal, niño?", "São João não", "Blåbær på øya", "È così"]
)
def test_a_few_accents_are_western(save, text):
    assert read(save(table([text, "Plain words"]), encoding="cp1252")).texts[0] == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("texts", [TEXTS["gbk"] * 5, ["A smile 🙂", "Größe"]])
def test_unicode(save, encoding, texts):
    dataset = read(save(table(texts), encoding=encoding))
    assert (dataset.texts, dataset.text_columns) == (texts, ["text"])


def test_one_accent_at_the_end_of_a_large_file(save):
    assert read(save(table(["Plain words " * 100] * 200 + ["Olé"]), encoding="cp1252")).texts[-1] == "Olé"


def test_given_encoding_reads_past_a_bad_byte(save):
    dataset = read(save(table(["Größe 🙂", "Qualität \ufffd"]).encode() + b"Caf\xe9\t1\n"), encoding="utf-8")
    assert dataset.texts == ["Größe 🙂", "Qualität \ufffd", "Caf\ufffd"]
    assert any("(line 4)" in note for note in dataset.notes)


def test_a_few_foreign_rows_far_down_an_english_file(save):
    texts = ["Plain words in a row"] * 5000 + TEXTS["cp1251"]
    assert read(save(table(texts), encoding="cp1251")).texts == texts


@pytest.mark.parametrize("saved", ["utf-16", "utf-16-le", "utf-16-be"])
def test_given_utf16_needs_no_mark(save, saved):
    assert read(save(table(TEXTS["cp1252"]), encoding=saved), encoding="utf-16").texts == TEXTS["cp1252"]


def test_given_encoding_is_used_or_refused(save):
    path = save(table(["Prix: 5 ¤", "Olé"]), encoding="latin-1")
    assert read(path, encoding="iso8859-15").texts[0] == "Prix: 5 €"
    for wrong in ["utf-8", "utf-16", "no-such-thing", "hex"]:
        with pytest.raises(InputError, match="encoding="):
            read(path, encoding=wrong)
