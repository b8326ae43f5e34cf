"""The pack `spanish`."""

from pathlib import Path

from arcloop.domains.spanish.assertions.wording import ASSERTIONS
from arcloop.domains.spanish.identifiers import labels
from arcloop.domains.spanish.identifiers.rules import IDENTIFIERS
from arcloop.domains.spanish.language import LEXICON, LINES, is_spanish
from arcloop.domains.spanish.palette import PALETTE
from arcloop.packs.pack import Pack

PACK = Pack(
    name="spanish",
    folder=Path(__file__).parent,
    recognises=is_spanish,
    is_language=True,
    lines=LINES,
    assertions=ASSERTIONS,
    identifiers=IDENTIFIERS,
    lexicons=(LEXICON,),
    headings={
        "code": "codigos?|cod",
        "system": "e?cie|cieo",
        "label": "etiquetas?",
        "kind": "tipo|categoria|clase",
        "phrase": "frases?|terminos?|textos?|mencion|menciones|expresion|palabras?|entidad",
        "name": r"nombre|descripcion|termino|titulo|literal",
        "synonym": r"sinonim\w*|abrevia\w*",
        "note": r"notas?|coment\w*|observa\w+|fecha|estado",
        "text": "texto",
        "prose": "texto|informe|diagnostico|contenido|descripcion|nota",
        "id": "identificador",
        "document": "documento|informe|texto|registro|caso|nota",
    },
    span_keys={"start": "inicio", "end": "fin", "label": "etiqueta", "text": "texto", "code": "codigo"},
    references=("p[aá]g", "p[aá]gina", "tabla", "l[ií]nea", "cap"),
    months=("ene", "feb", "mar", "abr", "may", "jun", "jul", "ago", "sep", "oct", "nov", "dic"),
    palettes=(PALETTE, labels.PALETTE),
    terms_of_use={
        "clinical-es": "For non-commercial use, under CC BY-NC-SA 4.0, as is its corpus, CT-EBM-SP.",
        "deid-es": "Credit its corpora: MEDDOCAN and CANTEMIST (CC BY 4.0), and NUBes (CC BY-SA 3.0 ES).",
    },
    code_tags=("cód", "^cie"),
)
