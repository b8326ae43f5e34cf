"""All that masking needs to know of Spanish."""

import re

from arcloop.document import Mention, Span
from arcloop.domains.spanish.identifiers import labels
from arcloop.domains.spanish.identifiers.patterns import PATTERNS
from arcloop.packs.identifiers import Identifiers
from arcloop.text.words import fold


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_KIN = (
    "hij herman abuel bisabuel niet bisniet ti prim sobrin cunad suegr espos novi gemel melliz hijastr hermanastr nin"
)
_NO_NAMES = {stem + ending for stem in _KIN.split() for ending in ("o", "a", "os", "as")} | _words(
    """de del la las los el y e i da dos do van von san santa su sus con otro otra un una uno tres cuatro cinco seis
    siete ocho nueve diez ambos dr dra doctor doctora sr sra don dona dna senor senora paciente madre padre madres
    padres mama papa papas marido mujer pareja yerno nuera conyuge conviviente concubina padrastro madrastra padrino
    madrina exmarido exmujer expareja familia familiar familiares progenitor progenitores materno materna maternos
    maternas paterno paterna paternos paternas mayor menor mayores menores varon varones bebe neonato recien nacido
    nacida anos ano meses mes dias semanas primer primero primera segunda grado rama linea companero companera amigo
    amiga vecino vecina"""
)
_ORDINARY_WORDS = _words(
    """alba amparo angustias aurora bajo benigna benigno blanca blanco bravo bueno cabello cabeza calle calvo campo
    campos cara casa casado casas caridad clara claro concepcion consuelo corona cortes costa cruz cuadrado cuello
    cuesta delgado dolores domingo dulce duro esperanza estrella flores franco fuente fuentes fuerte gracia grande
    guerra iris izquierdo julio justo leal leon luna luz manzana mar marco marcos maximo medico mesa moreno nieves pardo
    paz piedra pilar plaza prado puente puerta rama ramos real redondo remedios rojas rojo rosa rubio sala salas salud
    sano santos seco segundo segura severo sierra socorro sol soledad toro torre valle vega verde vida"""
)
_EPONYMS = _words(
    """addison alzheimer asperger babinski baker barre barrett barthel behcet bell blumberg breslow brugada burkitt
    chagas charcot clark colles crohn cushing douglas down duchenne dupuytren ewing fallot foley gilbert glasgow gleason
    graves guillain hartmann hashimoto hodgkin horner huntington kaposi karnofsky kawasaki lynch marfan meckel meniere
    murphy nissen norton paget parkinson raynaud romberg sjogren turner wegener wernicke whipple willebrand wilms
    wilson cheyne stokes coxsackie ebola filadelfia leiden lyme malta marburgo nilo zika v"""
)
_NAMED_AFTER = re.compile(
    r"\b(?:enfermedad|enf\.|sindrome|sd\.|signo|linfoma|sarcoma|tumor|quiste|paralisis|tiroiditis|esofago|fenomeno|escala|"
    r"indice|nivel|test|prueba|maniobra|tecnica|cirugia|fractura|sonda|saco|diverticulo|tetralogia|corea|distrofia|tipo|no|"
    r"fiebre|virus|factor|cromosoma|respiracion)\s(?:del?\s)?(?:von\s|v\s(?:de\s)?|(?:guillain|cheyne)[ -])?\Z"
)
_PROPER = r"[A-ZÁÉÍÓÚÑ][a-záéíóúüñç]{2,20}"
_LINK = r" (?:del? (?:l[ao]s? )?)?"
_BEFORE = re.compile(rf"(?:(?<=[\w,] )(?:{_PROPER}{_LINK}){{1,3}}|(?<!\w)[A-Z]{{1,5}}-)\Z")
_AFTER = re.compile(rf"(?:{_LINK}{_PROPER}(?![\w.-]{{0,30}} ?[:@])(?!\w)){{1,3}}")


def _widened(text: str, mention: Mention) -> Span:
    """A street or an institution takes in the capitalised words beside it, as in "Instituto del Dolor de Cali"."""
    if mention.label not in labels.PREMISES:
        return Span(mention.start, mention.end)
    before = _BEFORE.search(text, max(0, mention.start - 80), mention.start)
    after = _AFTER.match(text, mention.end)
    return Span(before.start() if before else mention.start, after.end() if after else mention.end)


def _is_eponym(text: str, span: Span) -> bool:
    """Both are needed: "la enfermedad de Juan" names a patient, and so does "Wilson" alone."""
    name = fold(text[span.start : span.end]).replace("-", " ")
    return _EPONYMS.issuperset(name.split()) and bool(
        _NAMED_AFTER.search(fold(text[max(0, span.start - 30) : span.start]))
    )


IDENTIFIERS = Identifiers(
    starter=labels.PALETTE.name,
    least_chance=0.1,
    placeholders=labels.PLACEHOLDERS,
    person=labels.PLACEHOLDERS[labels.PATIENT],
    name_labels=frozenset({labels.PATIENT, labels.STAFF, labels.RELATIVE}),
    common_labels=frozenset({labels.AGE, labels.SEX, labels.OTHER, labels.RELATIVE, "PROFESION"}),
    patterns=PATTERNS,
    headings={
        labels.PATIENT: r"(?:nombre (?:y|completo) ?)?(?:\w+ )?apellidos?(?: \d| y nombre| \w+no)?|nombre(?: completo)?"
        r"|(?:nombre (?:del? )?)?paciente",
        labels.STAFF: r"(?:nombre (?:del? )?)?(?:medic[oa]|doctora?|facultativ[oa]|enfermer[oa])(?: responsable)?",
        labels.RECORD: r"dni|nie|nif|nhc|cipa?|curp|rut|(?:n\w* (?:o )?(?:de )?)?(?:historia(?: clinica)?|expediente)",
        labels.PHONE: r"telefono|movil|celular",
        labels.STREET: r"domicilio|direccion",
        labels.PLACE: r"localidad|municipio|poblacion|ciudad",
    },
    no_names=frozenset(_NO_NAMES),
    ordinary_words=_ORDINARY_WORDS,
    continues_name=re.compile(r"(?i)[\s.,;]{0,9}(?:(?:primer|segundo)\s)?apellidos?(?: \d| \w{4}rno)?\s?:?\s{0,9}"),
    widened=_widened,
    is_eponym=_is_eponym,
)
