"""The words that the classifier is told of. They decide nothing: what each kind does in its context is learnt.

A change to a kind's name or meaning needs the classifiers to be trained again. A word may be added to its kind.
"""

from functools import cache
from pathlib import Path

from arcloop.domains.spanish.language import LINES, is_foreign
from arcloop.packs.assertions import CLASSIFIER_FILE, AssertionKind, Assertions, Classifier

_FOLDER = Path(__file__).parent

_CUES = {
    "no": "no|tampoco|nunca|jamas",
    "without": "sin|s",
    "nor": "ni",
    "none": r"ning?un[oa]?s?|nada|nadie|cero|nul[oa]s?",
    "denies": r"nieg+\w{0,2}|nega|neg(?:o|aba|aban|ando|aron|ar)|denieg\w+|desmient\w+",
    "negative": r"negativ[oa]s?|negativiz\w+|neg|negad[oa]s?|ausentes?|inexistentes?|indetectables?|abolid[oa]s?",
    "lack": r"ausencia|inexistencia|carencia|carec\w+|falta|desaparicion|negatividad|negacion",
    "free": r"libres?|exent[oa]s?|desprovist[oa]s?|carentes?|indemnes?|limpi[oa]s?",
    "mark": r"−|0|n|☐|\[\]|\(\)|ø|∅|✗|✘",
    "to_rule_out": r"descartar(?:se|l[oa]s?)?|excluir(?:se|l[oa]s?)?|descartables?|despistaje|desc|d/c|r/o|a/d",
    "ruled_out": r"(?:descartad|excluid|desestimad|desechad)[oa]s?",
    "rules_out": r"descart\w+|exclu[iy]\w*|desestim\w+|desech(?:a|an|o)",
    "ends": r"retir\w+|suspen[ds]\w+|ced(?:e|en|io|ido|iendo|ieron)|desapare\w+|resuelt[oa]s?|remitido|rechaz\w+"
    r"|abandon\w+",
    "unable": r"imposib\w+|incapa[cz]\w*|impid\w+|evit\w+|preven\w+",
    "likely": r"(?:im)?probables?|posibles?|(?:dudos|presunt|presuntiv|supuest|hipotetic|inciert|indeterminad"
    r"|interrogad)[oa]s?|aparentes?|presumibles?|eventual(?:es)?|potencial(?:es)?|cuestionables?|provisional"
    r"|prob\w{0,5}|pb|pble|posib\w?|pos",
    "perhaps": r"(?:probable|posible|presumible|aparente|segura|presunta|supuesta|potencial)mente|quizas?|tal|acaso"
    r"|mejor",
    "suspicion": r"sospechas?|s[ou]sp|posibilidad(?:es)?|probabilidad|presuncion|hipotesis|dudas?|impresion|riesgos?"
    r"|indicios",
    "suspects": r"sospech(?!os)\w+|pens(?:ar|amos|o|ando|aba)|piens[ao]|cre(?:o|e|en|emos|ia)|plante\w+|baraj\w+"
    r"|dud[oa]\w*|presum\w+|postul\w+|intu[iy]\w+|inclin(?:o|a|amos)|contempl\w+|considerar\w*|teme[nr]?|interroga"
    r"|interpret\w+|investig(?:ar|a|ando)",
    "suggestive": r"compatibles?|(?:sugestiv|sospechos|orientativ|indicativ)[oa]s?|sugerentes?|consistentes?"
    r"|concordantes?|evocador\w*|favor|c/c",
    "suggests": r"sug[ie]+r\w+|orient(?:a|an|aba|aban|o|ar|ando|e|en|acion)|apunt(?:a|an|aba)|impresion(?:a|an|aba)"
    r"|pare(?:ce|cen|cia|cian|cer|cio|ceria|ciera)|recuerdan?|aparentan?|semejan?|simulan?|evocan?",
    "may": r"pued(?:e|en|a|an)|podr(?:ia|ian|iamos)|pud(?:o|iera|ieran|iese|ieron|iendo)|podian?|serian?",
    "pending": r"pendientes?|confirmar(?:se)?|confirmacion|valorar|busca|desconoce",
    "versus": r"vs|versus|frente|diferencial(?:es)?|dd|ddx",
    "question": r"\?|¿",
    "condition": r"si|caso|aparicion|vigil(?:ar|ancia)|cualquier",
    "kin": r"(?:madre|padre|(?:herman|herman?astr|hermanit|abuelit|[mp]adrastr|(?:bis|tatara)?abuel|ti|hij|prim|sobrin"
    r"|(?:bis)?niet|espos|gemel|melliz|suegr|cunad|hn)[oa]|mama|papa|mami|papi|marido|pareja|conyuge|pariente|nuera"
    r"|yerno|novi[oa]|conviviente)s?|progenitor(?:a|es)?|(?:a|de)scendientes?|consanguine[oa]s",
    "perhaps_kin": r"mujer|bebe|pequen[oa]",
    "family": r"familia(?:s|r|res)?|fam|heredofamiliar(?:es)?|af|aaff|ahf|apf|f|(?:matern|patern)[oa]s?",
}
_OTHER_WORDS = {
    "but": r"pero|aunque|sino|embargo|obstante|mientras",
    "save": r"salvo|excepto|exceptuando|excepcion|aparte",
    "despite": r"pese|pesar|debido|tras|porque|pues|dad[oa]s?|durante|desde|despues",
    "change": r"cambios?|variacion(?:es)?|modificacion(?:es)?|mejoria|empeoramiento|aumento|incremento|crecimiento"
    r"|alivio|disminucion|reduccion|progresion|respuesta|resolucion|control|diferencias?|agravamiento|remision"
    r"|regresion",
    "changes": r"(?:mejor|empeor|cambi|vari|aument|progres|control|modific|alivi|ces)(?:a|an|o|ado|aba|aron|ar)"
    r"|(?:respond|remit|crec)(?:e|en|io|ido|ia|ieron)|disminu[iy]\w+",
    "sign": r"signos?|datos?|evidencias?|indicio|hallazgos?|imagen(?:es)?|criterios?|sintomas?|sintomatologia|clinica"
    r"|episodios?|focos?|presencia|existencia|senales|estigmas|restos|rastros?|huellas?|manifestaciones|semiologia",
    "sees": r"(?:observ|apreci|identific|objetiv|evidenci|detect|visualiz|palp|auscult|constat|registr|document|hall"
    r"|revel|encontr|encuentr|demostr|demuestr|mostr|muestr)(?:an?|o|amos|aron|aban?|ado|ando|ar|arse|andose|en?)",
    "has": r"(?:present|asoci|aquej|relat|manifiest|desarroll|report|acus|not)(?:an?|o|aron|aban?|ado|ando|ar|e)"
    r"|(?:padec|sufr|exist|persist)(?:en?|io|ian?|ido|iendo)|refier(?:en?)|refer(?:ia|ido|ir)|tien(?:en?)|tuvo|tenia",
    "patient": r"paciente|pte|pac|nin[oa]|lactante|enferm[oa]|usuari[oa]|varon",
    "dies": r"fallec\w+|muri\w+|muert[oa]s?|exitus|finad[oa]s?|difunt[oa]s?|†",
    "ticked": r"x|☒|☑|✓|✔|\+",
}
# The headings that close the section before them. Whether one holds a cue is for the kinds above to say.
_HEADINGS = (
    r"(?:otros |resumen de )?(?:(?:antecedentes?|antec|ant|historia|historial|anamnesis|diagnosticos?|dx|juicio"
    r"|impresion|orientacion|exploracion|exploraciones|examen|pruebas|estudios|motivos?|tratamientos?|tto"
    r"|evolucion|habitos|situacion|revision|interrogatorio|descripcion|sospechas?|hipotesis|problemas|factores|datos"
    r"|comentarios?|conclusion|conclusiones|recomendaciones|hallazgos|resultados?|sintomas|signos|informe|curso"
    r"|medicacion|plan|intervenciones|valoracion)"
    r"(?: (?!(?:de|del|con|sin|en|por|para|a|que|no) )\w+| (?:de|del|por|a|al|en) (?:la |el )?(?:interes"
    r"|consulta|ingreso|alta|riesgo|sospecha|presuncion|urgencias|imagen|laboratorio|enfermedad|paciente|aparatos"
    r"|sistemas|descartar|familia)){0,4}"
    r"|a (?:[fp]|familiares|personales)"
    r"|(?:enfermedad|padecimiento|proceso|episodio|estado|cuadro) (?:actual|clinico)|personales|familiares|familia"
    r"|heredo ?familiares|alergias?|resumen|observaciones|comorbilidades|complicaciones|constantes|analitica"
    r"|laboratorio|anatomia patologica|subjetivo|objetivo|paciente|quirurgicos|patologicos"
    r"|ap|app|apnp|af|aaff|ahf|apf|aq|iq|mc|ea|ef|hea|jc|jd|id|pc|dd|ddx|frcv)"
)


@cache
def _classifier() -> Classifier:
    from arcloop.neural.assertions.classifier import load_classifier  # it needs torch

    return load_classifier(_FOLDER / CLASSIFIER_FILE, ASSERTIONS, LINES)


ASSERTIONS = Assertions(
    folder=_FOLDER,
    terms_of_use="Credit its corpora: CANTEMIST (CC BY 4.0) and NUBes (CC BY-SA 3.0 ES).",
    classifier=_classifier,
    is_foreign=is_foreign,
    cues=_CUES,
    other_words=_OTHER_WORDS,
    headings=_HEADINGS,
    names={
        AssertionKind.NEGATED: r"negated|negad[oa]s?|neg|absent|ausentes?|descartad[oa]s?|ruled out|denied",
        AssertionKind.SPECULATED: r"speculated|speculative|uncertain|possible|suspected|probables?|posibles?|spec|unc"
        r"|(?:especulad|especulativ|inciert|dudos|sospechad|sospechos)[oa]s?",
        AssertionKind.HYPOTHETICAL: r"hypothetical|conditional|hipotetic[oa]s?|condicional",
        AssertionKind.RELATIVE: r"family(?: member| history(?: of)?)?|relative|familiar(?:es)?|familia|pariente"
        r"|(?:antecedentes?|historia) familiar(?:es)?|(?:de )?(?:un )?familiar",
    },
    topics={
        AssertionKind.NEGATED: r"negation|negacion",
        AssertionKind.SPECULATED: r"speculation|uncertainty|suspicion|doubt|especulacion|incertidumbre|sospecha|duda",
    },
    extra_labels=r"uncertain|(?:negad|descartad|especulad|inciert|dudos|sospechad|hipotetic)[oa]",
    attributes=r"(?:assertion|certainty|modality|context|status|experiencer|subject|asercion|certeza"
    r"|certidumbre|modalidad"
    r"|contexto|estado|experimentador|experimentante|sujeto|atributo|attribute|modificador|modifier)e?s?(?: \w+){0,2}",
    affirmed=r"affirmed|asserted|present|presence|confirmed|certain|polarity|presentes?|presencia|polaridad"
    r"|(?:afirmad|confirmad|afirmativ|ciert)[oa]s?",
    own=r"patient|self|paciente|propi[oa]|personal",
    yes=r"true|yes|si|verdadero|1|positiv[eoa]",
    no=r"false|no|falso|0|negativ[eoa]",
)
