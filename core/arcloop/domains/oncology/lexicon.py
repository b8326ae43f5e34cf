"""The words of tumours' names. A language model wrote these lists. All is lower case, without accents."""

import re
from collections.abc import Iterable

from arcloop.domains.oncology.grades import GRADES
from arcloop.packs.lexicon import NEGATION_PREFIX, Lexicon

METASTASIS = "metastasis"
_DENIED = re.compile(r"\b(?:no|sin|ni)[\s-]+(?:(?:evidencia|signos|datos) de\s+)?\w+(?:\s+(?:gangli|metast)\w+)?")
_SIGNS_OF_SPREAD = re.compile(
    r"m ?1|\biv|\bm(?:ets?|ts|tx)\b|metast|metat|implant|infiltra[cd]|afecta|recidiv|recaid|progres|disemin|matosis|"
    r"adenopat|gangli|exten[ds]|sec[ou]ndar|linfangit|siembra"
)

_SPREAD_IN_STEMS = re.compile(r"m ?1|metasta|implant|\biv\b")

_ABBREVIATIONS = {
    "adc": "adenocarcinoma",
    "adenoca": "adenocarcinoma",
    "adk": "adenocarcinoma",
    "ca": "carcinoma",
    "carc": "carcinoma",
    "cbc": "carcinoma basocelular",
    "cdi": "carcinoma ductal infiltrante",
    "cdis": "carcinoma ductal in situ",
    "cec": "carcinoma epidermoide",
    "cel": "celulas",
    "cels": "celulas",
    "chc": "carcinoma hepatocelular",
    "cli": "carcinoma lobulillar infiltrante",
    "clis": "carcinoma lobulillar in situ",
    "cne": "carcinoma neuroendocrino",
    "cpcnp": "carcinoma pulmon no microcitico",
    "cpcp": "carcinoma pulmon microcitico",
    "cpm": "carcinoma pulmon microcitico",
    "cpncp": "carcinoma pulmon no microcitico",
    "cpnm": "carcinoma pulmon no microcitico",
    "dfsp": "dermatofibrosarcoma protuberans",
    "gbm": "glioblastoma multiforme",
    "gist": "tumor estroma gastrointestinal",
    "gmsi": "gammapatia monoclonal significado incierto",
    "hcc": "carcinoma hepatocelular",
    "inf": "infiltrante",
    "infilt": "infiltrante",
    "lal": "leucemia linfoblastica aguda",
    "lam": "leucemia mieloide aguda",
    "lbdcg": "linfoma b difuso grandes",
    "ldcbg": "linfoma b difuso grandes",
    "ldcgb": "linfoma b difuso grandes",
    "lh": "linfoma hodgkin",
    "lla": "leucemia linfoblastica aguda",
    "llc": "leucemia linfocitica cronica",
    "lma": "leucemia mieloide aguda",
    "lmc": "leucemia mieloide cronica",
    "lmmc": "leucemia mielomonocitica cronica",
    "lnh": "linfoma no hodgkin",
    "met": "metastasis",
    "mets": "metastasis",
    "mts": "metastasis",
    "mtx": "metastasis",
    "neo": "neoplasia",
    "smd": "sindrome mielodisplasico",
    "tm": "tumor",
    "tne": "tumor neuroendocrino",
    "tum": "tumor",
}

# Words, and what terminologies usually say for them.
_SYNONYMS = {
    "acinar": "acinosas",
    "cistoadenocarcinoma": "cistadenocarcinoma",
    "cistoadenoma": "cistadenoma",
    "corticosuprarrenal": "corteza suprarrenal",
    "adrenocortical": "corteza suprarrenal",
    "escamoso": "epidermoide",
    "espinocelular": "epidermoide",
    "estromal": "estroma",
    "filoides": "filodes",
    "fusocelular": "fusiformes",
    "hepatocarcinoma": "carcinoma hepatocelular",
    "invasivo": "infiltrante",
    "invasor": "infiltrante",
    "linfatica": "linfocitica",
    "lobular": "lobulillar",
    "metastasico": "metastasis",
    "metastatico": "metastasis",
    "microcitico": "pequeñas",
    "mielogena": "mieloide",
    "neurinoma": "neurilemoma",
    "pleomorfico": "pleomorfo",
    "schwannoma": "neurilemoma",
    "urotelial": "transicionales",
    "verrucoso": "verrugoso",
}


def states_spread(stems: Iterable[str]) -> bool:
    """Whether a tumour's name says outright that it has spread. Coders have learnt a weight for this very test."""
    return bool(_SPREAD_IN_STEMS.search(" ".join(stem for stem in stems if not stem.startswith(NEGATION_PREFIX))))


def hints_at_spread(phrase: str) -> bool:
    """The wider test, without which a named tumour is hardly ever coded as metastatic.

    A stem is negated one word at a time, so this reads denials itself: all of "sin afectación ganglionar" is one.
    """
    return bool(_SIGNS_OF_SPREAD.search(_DENIED.sub("", phrase)))


LEXICONS = (
    Lexicon(modifiers=frozenset([METASTASIS]), statements=GRADES),
    Lexicon(
        language="spanish",
        abbreviations=_ABBREVIATIONS,
        synonyms=_SYNONYMS,
        # "De células escamosas" is "escamoso", and "sin evidencia de metástasis" is "sin metástasis".
        idle_words=frozenset(["celulas", "evidencia"]),
    ),
)
