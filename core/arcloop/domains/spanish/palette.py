"""What keeps CT-EBM-SP's 23 labels usable: an order by family, a colour, a key and a hint for each."""

from pathlib import Path

from arcloop.attributes import ASSERTION, NEGATED, SPECULATED
from arcloop.packs.palette import Look, Palette

_DRUG_REGIMEN, _TIME, _CUE = "#9c36b5", "#5c7cfa", "#495057"
# The digits go to the commonest labels. n and s are kept for Negated and Speculated.
_LABELS = {
    "PROC": Look("#0c8599", "1", "Procedimiento diagnóstico o terapéutico"),
    "DISO": Look("#e03131", "2", "Enfermedad, signo o síntoma"),
    "CHEM": Look("#6741d9", "3", "Fármaco o sustancia"),
    "LIVB": Look("#2f9e44", "4", "Persona, grupo u otro ser vivo"),
    "ANAT": Look("#c99700", "5", "Parte del cuerpo"),
    "PHYS": Look("#d9480f", "6", "Función o estado fisiológico"),
    "CONC": Look("#868e96", "7", "Concepto, escala o medida del estudio"),
    "DEVI": Look("#5c940d", "8", "Dispositivo"),
    "GENE": Look("#a61e4d", "g", "Gen"),
    "Food": Look("#8a5a2b", "c", "Comida o bebida"),
    "Observation": Look("#d6336c", "o", "Observación o hallazgo"),
    "Quantifier_or_Qualifier": Look("#1098ad", "q", "Cuantificador o calificador"),
    "Result_or_Value": Look("#087f5b", "v", "Resultado o valor"),
    "Dose": Look(_DRUG_REGIMEN, "d", "Dosis o concentración"),
    "Route": Look(_DRUG_REGIMEN, "i", "Vía de administración"),
    "Form": Look(_DRUG_REGIMEN, "f", "Forma farmacéutica"),
    "Duration": Look(_TIME, "9", "Duración o intervalo"),
    "Date": Look(_TIME, "a", "Fecha o época"),
    "Time": Look(_TIME, "t", "Hora o momento"),
    "Frequency": Look(_TIME, "w", "Frecuencia"),
    "Age": Look(_TIME, "e", "Edad"),
    "Neg_cue": Look(_CUE, "x", "Marca de negación"),
    "Spec_cue": Look(_CUE, "z", "Marca de incertidumbre"),
}
# The commonest first.
_ARCS = {
    "has": "Experiences",
    "overlap": "Overlap",
    "site of": "Location_of",
    "before": "Before",
    "after": "After",
    "qual": "Has_Quantifier_or_Qualifier",
    "used for": "Used_for",
    "causes": "Causes",
    "no": "Negation",
    "maybe": "Speculation",
    "lasts": "Has_Duration_or_Interval",
    "value": "Has_Result_or_Value",
    "with": "Combined_with",
    "dose": "Has_Dose_or_Strength",
    "route": "Has_Route_or_Mode",
    "age": "Has_Age",
    "freq": "Has_Frequency",
    "form": "Has_Drug_Form",
}

PALETTE = Palette(
    name="clinical-es",
    folder=Path(__file__).parent,
    title="Clínica: entidades y relaciones",
    marks=frozenset({"DISO", "PROC", "LIVB", "Neg_cue", "Quantifier_or_Qualifier"}),
    n_marks=3,
    labels=_LABELS,
    arcs=_ARCS,
    span_values={
        **dict.fromkeys((NEGATED, SPECULATED, "Hypothetical", "Contraindicated"), ASSERTION),
        **dict.fromkeys(("History_of", "Family_history_of", "Future"), "Status"),
    },
)
