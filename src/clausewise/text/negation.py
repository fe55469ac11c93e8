"""The words that negate what follows them, and those at which that ends. A bag of words needs them spelled out."""

from clausewise.text.segmenter.lexicon import NEGATIONS

NEGATORS = NEGATIONS | frozenset(
    """
    far lack lacks lacked lacking devoid
    nicht nichts kein keine keinen keiner keinem keines nie niemals kaum ohne
    ne pas jamais rien aucun aucune sans guère
    nunca nada ningún ninguna ninguno tampoco sin ni jamás
    non niente nessun nessuna senza não nao nem sem nenhum nenhuma
    niet geen nooit zonder inte ej ingen aldrig utan ikke uden uten ei
    bez nigdy není nu fără nem tidak bukan không δεν
    не нет ни без никогда ні لا ليس لم غير לא אין
    不 没 没有 沒 沒有 未 无 無 别 안 못 ไม่
    """.split()  # noqa: SIM905
)
ENDS = frozenset(".,;:!?。，、；：！？") | {"but", "aber", "sondern", "mais", "pero", "sino", "maar", "но", "但"}
