"""MEDDOCAN's 21 labels: how each is put before annotators, and the word that masks it."""

from pathlib import Path

from arcloop.packs.palette import Look, Palette

PATIENT, STAFF, RELATIVE = "NOMBRE_SUJETO_ASISTENCIA", "NOMBRE_PERSONAL_SANITARIO", "FAMILIARES_SUJETO_ASISTENCIA"
RECORD, INSURANCE, LICENCE = "ID_SUJETO_ASISTENCIA", "ID_ASEGURAMIENTO", "ID_TITULACION_PERSONAL_SANITARIO"
DATE, PHONE, EMAIL, STREET, PLACE = "FECHAS", "NUMERO_TELEFONO", "CORREO_ELECTRONICO", "CALLE", "TERRITORIO"
AGE, SEX, OTHER = "EDAD_SUJETO_ASISTENCIA", "SEXO_SUJETO_ASISTENCIA", "OTROS_SUJETO_ASISTENCIA"
PREMISES = frozenset({STREET, "HOSPITAL", "CENTRO_SALUD", "INSTITUCION"})

_TRAIT, _PLACE, _CENTRE, _NUMBER, _CONTACT = "#c99700", "#2f9e44", "#0c8599", "#6741d9", "#8a5a2b"
_LABELS = {
    PATIENT: ("NOMBRE", Look("#e03131", "1", "Nombre, apellidos o iniciales del paciente")),
    STAFF: ("NOMBRE", Look("#d9480f", "2", "Nombre de un profesional, sin Dr. ni Dra.")),
    RELATIVE: ("FAMILIAR", Look("#d6336c", "3", "Parentesco, nombre o edad de un familiar")),
    DATE: ("FECHA", Look("#5c7cfa", "4", "Fecha, mes o año")),
    AGE: ("EDAD", Look(_TRAIT, "5", "Edad del paciente")),
    SEX: ("SEXO", Look(_TRAIT, "6", "Sexo del paciente")),
    "PROFESION": ("PROFESION", Look(_TRAIT, "o", "Profesión u oficio")),
    PLACE: ("LUGAR", Look(_PLACE, "7", "Localidad, provincia o código postal")),
    STREET: ("DIRECCION", Look(_PLACE, "c", "Calle, número y piso")),
    "PAIS": ("PAIS", Look(_PLACE, "a", "País")),
    "HOSPITAL": ("HOSPITAL", Look(_CENTRE, "8", "Hospital o clínica")),
    "CENTRO_SALUD": ("CENTRO", Look(_CENTRE, "d", "Centro de salud o consultorio")),
    "INSTITUCION": ("INSTITUCION", Look(_CENTRE, "i", "Empresa, colegio, residencia u otra institución")),
    RECORD: ("ID", Look(_NUMBER, "9", "DNI, NIE, número de historia o tarjeta sanitaria")),
    INSURANCE: ("ID", Look(_NUMBER, "g", "Número de la Seguridad Social o de póliza")),
    "ID_CONTACTO_ASISTENCIAL": ("ID", Look(_NUMBER, "v", "Número de episodio")),
    LICENCE: ("ID", Look(_NUMBER, "q", "Número de colegiado")),
    PHONE: ("TELEFONO", Look(_CONTACT, "t", "Teléfono")),
    "NUMERO_FAX": ("FAX", Look(_CONTACT, "f", "Fax")),
    EMAIL: ("CORREO", Look(_CONTACT, "e", "Correo electrónico")),
    OTHER: ("DATO", Look("#868e96", "x", "Otro dato que identifique al paciente")),
}
PLACEHOLDERS = {label: word for label, (word, _) in _LABELS.items()}

PALETTE = Palette(
    name="deid-es",
    folder=Path(__file__).parents[1],
    title="Identificadores: datos personales",
    marks=frozenset({PATIENT, STAFF, RELATIVE, RECORD, AGE, SEX}),
    n_marks=2,
    labels={label: look for label, (_, look) in _LABELS.items()},
)
