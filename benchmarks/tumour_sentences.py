"""The sentences of unlabelled texts that may name a tumour: tumour_sentences.py OUT.jsonl TEXTS...

Most of CANTEMIST's background set is not oncology, and a teacher's time on the rest would teach little.
"""

import json
import re
import sys
from pathlib import Path

from arcloop_cli.corpora import plain_texts

SIGNS = re.compile(
    r"(?<!s[ií]nt)(?<!hemat)(?<!est)(?<!\bt)omas?\b|tumor|neopl|neoform|met[aá]st|c[aá]ncer|carcino|malign|leucem|"
    r"linfoprolif|mielodispl|recidiva|\bp?c?T[1-4]\w*\s?N[0-3x]|implantes? (?:perit|pleur)|\bLOEs?\b|"
    r"(?:lesi[oó]n|n[oó]dulo|afectaci[oó]n|progresi[oó]n)(?:e?s)? (?:hep[aá]t|pulmon|[oó]se|cerebr|l[ií]tic|perit)",
    re.IGNORECASE,
)
SENTENCE_END = re.compile(r"(?<=\.) +(?=[A-ZÁÉÍÓÚ])|\n")

if __name__ == "__main__":
    kept = ("\n".join(filter(SIGNS.search, SENTENCE_END.split(text))) for text in plain_texts(map(Path, sys.argv[2:])))
    Path(sys.argv[1]).write_text("".join(json.dumps({"text": text}) + "\n" for text in kept if text))
