"""What keeps CT-EBM-SP's 23 labels usable: an order by family, a colour, a key and a hint for each."""

from collections.abc import Collection
from typing import NamedTuple

from arcloop_labelstudio.config.vocabulary import CLINICAL_ONLY_LABELS


class Presentation(NamedTuple):
    """How a label appears in the label bar."""

    colour: str
    hotkey: str
    hint: str


_DRUG_REGIMEN, _TIME, _CUE = "#9c36b5", "#5c7cfa", "#495057"
# The digits go to the commonest labels. n and s are kept for Negated and Speculated.
CLINICAL_LABELS = {
    "PROC": Presentation("#0c8599", "1", "Procedimiento diagnóstico o terapéutico"),
    "DISO": Presentation("#e03131", "2", "Enfermedad, signo o síntoma"),
    "CHEM": Presentation("#6741d9", "3", "Fármaco o sustancia"),
    "LIVB": Presentation("#2f9e44", "4", "Persona, grupo u otro ser vivo"),
    "ANAT": Presentation("#c99700", "5", "Parte del cuerpo"),
    "PHYS": Presentation("#d9480f", "6", "Función o estado fisiológico"),
    "CONC": Presentation("#868e96", "7", "Concepto, escala o medida del estudio"),
    "DEVI": Presentation("#5c940d", "8", "Dispositivo"),
    "GENE": Presentation("#a61e4d", "g", "Gen"),
    "Food": Presentation("#8a5a2b", "c", "Comida o bebida"),
    "Observation": Presentation("#d6336c", "o", "Observación o hallazgo"),
    "Quantifier_or_Qualifier": Presentation("#1098ad", "q", "Cuantificador o calificador"),
    "Result_or_Value": Presentation("#087f5b", "v", "Resultado o valor"),
    "Dose": Presentation(_DRUG_REGIMEN, "d", "Dosis o concentración"),
    "Route": Presentation(_DRUG_REGIMEN, "i", "Vía de administración"),
    "Form": Presentation(_DRUG_REGIMEN, "f", "Forma farmacéutica"),
    "Duration": Presentation(_TIME, "9", "Duración o intervalo"),
    "Date": Presentation(_TIME, "a", "Fecha o época"),
    "Time": Presentation(_TIME, "t", "Hora o momento"),
    "Frequency": Presentation(_TIME, "w", "Frecuencia"),
    "Age": Presentation(_TIME, "e", "Edad"),
    "Neg_cue": Presentation(_CUE, "x", "Marca de negación"),
    "Spec_cue": Presentation(_CUE, "z", "Marca de incertidumbre"),
}


def is_clinical(mention_labels: Collection[str]) -> bool:
    """Whether these are CT-EBM-SP's labels, perhaps with some left out or added."""
    return len(CLINICAL_ONLY_LABELS.intersection(mention_labels)) >= 3
