"""The English words that the joining rules look for, in lower case. "don't" is the two words `don` and `t`."""


def _words(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


def _verbs(listing: str) -> frozenset[str]:
    """Regular verbs in all their forms, and some forms that are no words."""
    return frozenset(
        form
        for verb in listing.split()
        for stem in (verb.removesuffix("e"), verb + verb[-1], verb[:-1] + "i")
        for form in (verb, verb + "s", stem + "es", stem + "ed", stem + "ing", verb + "ing")
    )


NEGATIONS = _words(
    "not t nt no never nothing nobody none neither nor nowhere hardly barely scarcely rarely seldom without cannot "
    "dont doesnt didnt isnt wasnt arent werent cant couldnt wont wouldnt shouldnt havent hasnt aint "
    "fail fails failed impossible unable unlikely"
)
VERB_NEGATIONS = _words("not t nt never cannot dont doesnt didnt cant couldnt wont wouldnt shouldnt")
INTERRUPTIONS = _words("under in at for by on to with despite even ever however honestly frankly sadly unfortunately")
"""How a remark between a negation and its verb begins."""
REPORTING = _verbs(
    "say tell think believe know feel hope wish guess suppose suspect assume imagine expect doubt deny claim argue "
    "suggest state report announce explain insist admit promise swear warn ask wonder hear pretend fear worry reckon "
    "bet realize realise remember forget understand agree allege confirm conclude note mention write reply "
    "complain assure convince decide figure seem appear predict estimate declare"
) | _words(
    "said told thought knew known felt heard swore meant mean means forgot understood wrote "
    "sure afraid unsure idk dunno"
)
USUALLY_NOUNS = _words("state states note notes report reports figure figures reply")
AFTER_REPORTING = _words("me us you him her them that")
SAYING = _verbs("say claim ask reply add explain write insist admit think guess suppose hope") | _words(
    "said told wrote thought reported stated noted"
)
"""Verbs that can follow what they report, as in `"Never again," she said`."""

COORDINATORS = _words("and but or so yet then also plus nor")
CONTRASTS = _words("but yet though tho although however whereas")
NO_CONTRAST_AFTER = _words("nothing anything everything all none anywhere everyone anyone help last choice sorry")
"""Before "but", these leave no two opinions to part: "nothing but trouble"."""
ADVERBIAL = _words(
    "because cause cuz since while whilst when whenever after before until till once as despite except even especially"
)
TURNS = COORDINATORS | CONTRASTS
LINKS = TURNS | ADVERBIAL
COMPLEMENTS = _words("that how what why whether")
DEPENDENT = _words("to that which who whom whose where why how what whether")
CONDITIONS = _words("if unless provided providing assuming whether")
CONDITION_PHRASES = ("long as ", "in case ", "according to ", "had i ", "had we ", "had it been ")
"""The first is the end of "as long as" and "so long as"."""
BEFORE_CONDITION = _words("and but or so yet then also plus even only especially except because that as though")
PRONOUNS = _words("i you he she it we they id anyone")
DETERMINERS = _words("the this these those my our your his her their its all any every")
FINITE = _words("is was are were has have had will would can could does did isn wasn doesn didn s")

_ASIDES = LINKS | _words(
    "oh ah um uh er hmm hm hey hi hello lol omg haha please now anyway actually basically honestly btw @"
)
FILLERS = _ASIDES | _words("well ok okay like see")
EMPTY = _ASIDES | _words(
    "a an the this that these those it its i you he she we they me us there here s m re ve d ll im is are was were be "
    "to of in on at for with by if mean know first second finally overall course fact example too again"
)
"""A clause of these words alone says nothing. Nor does one of `FILLERS` alone, though "I like it" and "it is ok" do."""
OF_SENTENCES = (EMPTY | FINITE | DETERMINERS | _words("well might may must should")) - _words("too")
"""The small words that a sentence in the style of notes does without."""
RELATIVES = _words("who whom whose which that where")
NO_VERBS = EMPTY | DETERMINERS | DEPENDENT | CONDITIONS | _words("from than about without like such rather not")

GREETINGS = _words("hey hi hello ok okay please pls kindly just now alexa siri google") | COORDINATORS
QUESTIONS = _words("what whats which who where why how")
AUXILIARIES = _words("can could would will should do does did is are am has have may")
SUBJECTS = _words("i you u we it there my the this that any")
WANTING = _words("want need wanna like")
COMMANDS = _words(
    "add alert answer ask book buy calculate call cancel change check clear compose confirm convert create define "
    "delete describe disable display email enable erase explain find get give help inform let list locate look make "
    "mark message move mute notify open order play post put read recommend remind remove repeat reply reserve reset "
    "resume save schedule search send set share show start stop suggest switch tell text turn tweet update wake write"
)
