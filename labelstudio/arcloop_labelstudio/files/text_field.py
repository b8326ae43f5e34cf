"""Which fields of an exported task hold its texts. The file does not say, but its regions tell."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from arcloop.formats.options import ReadOptions
from arcloop.formats.tables.columns import text_column
from arcloop_labelstudio.payloads import AnnotatedTask
from arcloop_labelstudio.tasks import BRAT, IMPORTED_AS, NAME

_N_SAMPLED_TASKS = 500


def _strings(data: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in data.items():
        if isinstance(value, str) and prefix + key not in (NAME, BRAT, IMPORTED_AS):
            yield prefix + key, value
        elif isinstance(value, dict):
            yield from _strings(value, f"{prefix}{key}.")


def _regions(task: AnnotatedTask) -> Iterator[tuple[str, dict[str, Any]]]:
    for item in (item for annotation in task.annotations for item in annotation.result):
        if isinstance(item, dict) and isinstance(value := item.get("value"), dict) and "start" in value:
            yield str(item.get("to_name", "text")), value


def _fit(text: str, value: dict[str, Any]) -> int:
    """2 if the region's quoted words stand at its offsets in this text, and 1 if they stand elsewhere in it."""
    quoted, start, end = value.get("text"), value.get("start"), value.get("end")
    if not isinstance(quoted, str) or not quoted.strip():
        return 0
    if type(start) is int and type(end) is int and text[start:end] == quoted:
        return 2
    return int(quoted in text)


def text_fields(tasks: Iterable[AnnotatedTask], options: ReadOptions) -> dict[str, str]:
    """From each tag that has regions to the field that it showed. Raises a Refusal if nothing tells which."""
    samples: dict[str, list[str]] = defaultdict(list)
    fits: dict[str, Counter[str]] = defaultdict(Counter)  # from a tag, how well each field fits its regions
    n_regions: Counter[str] = Counter()
    for task in tasks:
        texts = dict(_strings(task.data or {}))
        for key, text in texts.items():
            if len(samples[key]) < _N_SAMPLED_TASKS:
                samples[key].append(text)
        for tag, value in _regions(task):
            n_regions[tag] += 1
            if n_regions[tag] <= 10 * _N_SAMPLED_TASKS:
                fits[tag].update({key: _fit(text, value) for key, text in texts.items()})
    if not samples:
        return {"text": "text"}
    if options.text_column or not fits:
        field = text_column(samples, options)
        return {next((tag for tag in fits if field in _best(tag, fits[tag])), field if fits else "text"): field}
    fields = {
        tag: text_column({key: samples[key] for key in _best(tag, fit) or samples}, options)
        for tag, fit in fits.items()
    }
    return dict(sorted(fields.items(), key=lambda pair: list(samples).index(pair[1])))


def _best(tag: str, fit: Counter[str]) -> list[str]:
    """The fields that fit the tag's regions best. One that is called like the tag wins a tie."""
    best = [key for key, score in fit.items() if score == max(fit.values())]
    return [tag] if tag in best else best
