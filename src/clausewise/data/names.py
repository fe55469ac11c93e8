"""What a column's name says about it, in the usual languages and in any case."""

import re
import unicodedata
from enum import Enum
from functools import lru_cache
from typing import Any


class Role(Enum):
    """What a column is for, going by its name alone."""

    TEXT = "the word 'text' itself"
    BODY = "another word for a text"
    HEADING = "a title that goes with a text"
    LABEL = "the word 'label' itself"
    CLASS = "another word for a label"
    ID = "an identifier"
    ASIDE = "a fact about the row, such as its date or source"
    UNKNOWN = "nothing known"


TEXT_ROLES = (Role.TEXT, Role.BODY, Role.HEADING)
LABEL_ROLES = (Role.LABEL, Role.CLASS)


def _fold(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name.casefold().replace("ı", "i"))
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", letters))


_WORDS = {
    Role.TEXT: """
        text texte texto testo tekst teksti teks szöveg metin текст κείμενο نص متن טקסט पाठ 文本 テキスト 텍스트
    """,
    Role.BODY: """
        sentence review comment message content body tweet post document doc utterance question query description
        abstract feedback sms msg phrase paragraph passage article narrative complaint input prompt statement
        snippet transcript txt verbatim premise hypothesis data news email
        satz kommentar nachricht inhalt beschreibung rezension frage avis commentaire contenu critique frase
        comentario mensaje mensagem contenido conteúdo descripción descrição reseña opinión recensione commento
        messaggio zin bericht recensie opinia treść komentarz recenzja yorum görüş cümle mesaj içerik ulasan komentar
        kalimat отзыв комментарий сообщение предложение описание відгук تعليق جملة
        评论 評論 内容 內容 句子 正文 本文 文章 レビュー コメント 리뷰 내용 문장 댓글
    """,
    Role.HEADING: """
        title headline subject summary titel betreff titre título titolo tytuł başlık заголовок 标题 標題 タイトル 제목
    """,
    Role.LABEL: """
        label étiquette etiqueta etichetta etikett etiket etykieta rótulo címke метка мітка ετικέτα تسمية برچسب תווית
        标签 標籤 ラベル 라벨 레이블
    """,
    Role.CLASS: """
        class category categories cat cats target y gold truth sentiment polarity intent topic emotion tag type genre
        rating star score stance outcome verdict choice annotation classification accept department queue priority
        spam toxic klasse kategorie stimmung bewertung thema classe catégorie clase categoría sentimiento sentimento
        polaridad tema tipo klasa kategoria kategori sentimen sınıf durum duygu класс категория тональность оценка
        тема клас категорія κατηγορία فئة تصنيف 类别 類別 分类 分類 情感 类型 カテゴリ 感情 분류 감정 카테고리
    """,
    Role.ID: "id idx index uid uuid guid key pk no nr num number row rowid unnamed serial номер 编号 序号 番号",
    Role.ASIDE: """
        date time timestamp created updated changed modified year month day datum fecha дата 日期 时间
        split fold set subset partition
        source domain url link file filename path author user username annotator annotators reviewer language lang
        locale country location confidence probability probabilities prediction predicted pred abstain suggested
        suspect weight length len count agreement version meta metadata tree clauses rationale explanation reason
    """,
}
_ALSO_CLASSES = {"spam", "toxic", "cat", "cats", "accept", "gold", "truth", "y", "priority"}
_REPLY = re.compile(
    r"repl(?:y|ies)|antwort|respuesta|resposta|risposta|reponse|回复|返信"
    r"|(?:developer|owner|business|company|management|seller|agent|host)\W?s?[\W_]?(?:response|answer|comment)"
    r"|response[\W_]?from"
)
_ROLES = {_fold(word): role for role, words in _WORDS.items() for word in words.split()}


def _role_of_word(word: str) -> Role:
    forms = (word, word.removesuffix("s"), word.removesuffix("es") if len(word) > 4 else word)
    return next((_ROLES[form] for form in forms if form in _ROLES), Role.UNKNOWN)


@lru_cache(maxsize=4096)
def role_of(name: str) -> tuple[Role, bool]:
    """The role that a name suggests, and whether the name is just that word ("review", but not "review_clean")."""
    words = re.findall(r"[^\W\d_]+", _fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:200])))
    if name.strip() == "#":
        return Role.ID, True
    if (whole := _role_of_word(_fold(name.strip()))) is not Role.UNKNOWN:
        return whole, True
    if len(words) == 1 and not words[0].isascii():  # Chinese and Japanese put no spaces between words
        words += [word for word in _ROLES if word >= "\u3040" and word in words[0]]
    roles = {_role_of_word(word) for word in words}
    if name.rstrip().endswith("?") or len(words) > 5:  # a survey's question names nothing
        return Role.UNKNOWN, False
    if Role.ID in roles and not roles & set(LABEL_ROLES):  # "label_id" is a label, "review_id" is not
        return Role.ID, False
    if roles & set(TEXT_ROLES) and _role_of_word(words[-1]) in TEXT_ROLES and Role.LABEL not in roles:
        roles -= {Role.ASIDE}  # "user_comment" is a text, "comment_date" is not
    order = (Role.ASIDE, Role.LABEL, Role.CLASS, Role.HEADING, Role.TEXT, Role.BODY)
    return next((role for role in order if role in roles), Role.UNKNOWN), False


def names_a_reply(name: str) -> bool:
    """Whether a column's name says that it holds the answer to a text, as "Developer Reply Text" does."""
    return bool(_REPLY.search(_fold(name)))


def may_be_a_class(name: str) -> bool:
    """Whether a column's name is also a word that people use as a label, as "spam" and "question" are."""
    role, _ = role_of(name)
    return role not in (Role.TEXT, *LABEL_ROLES) or _fold(name.strip()) in _ALSO_CLASSES


def is_column_name(cell: Any) -> bool:
    """Whether a cell is a usual name of a column, as against a sentence that contains such a word."""
    if not isinstance(cell, str) or len(cell) > 40:
        return False
    role, exact = role_of(cell)
    if exact or role is Role.UNKNOWN:
        return exact
    words = re.findall(r"[^\W\d_]+", _fold(cell))
    return bool(re.fullmatch(r"[^\W\d_]+_\w+|[a-zA-Z]+[A-Z][a-z]*", cell.strip())) or (
        len(words) > 1 and all(_role_of_word(word) is not Role.UNKNOWN for word in words)
    )
