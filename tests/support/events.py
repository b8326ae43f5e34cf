"""Webhook bodies in Label Studio's shape."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

from arcloop_labelstudio.config.reader import read_config
from arcloop_labelstudio.results.writer import write_result
from samples import GARDEN

CAPTURES = Path(__file__).with_name("captures")
_START = datetime(2026, 1, 1, tzinfo=UTC)


def capture(name):
    found = json.loads((CAPTURES / f"{name}.json").read_bytes())
    return found["body"] if isinstance(found, dict) and "body" in found else found


def moment(seconds):
    return (_START + timedelta(seconds=seconds)).isoformat()


def event(action, *, project=1, config=GARDEN, born=0, **rest):
    about = {
        "id": project,
        "title": f"Project {project}",
        "label_config": config,
        "created_at": moment(born),
        "updated_at": moment(born),
    }
    return {"action": action, "project": about, **rest}


def annotated(document, task, *, id=None, at=1, by=1, project=1, config=GARDEN, born=0, data=None, **fields):
    result = write_result(document, read_config(config))
    annotation = {
        "id": id or task,
        "task": task,
        "result": result,
        "completed_by": by,
        "updated_by": by,
        "lead_time": 9.5,
    }
    return event(
        "ANNOTATION_CREATED",
        project=project,
        config=config,
        born=born,
        annotation=annotation | {"updated_at": moment(at)} | fields,
        task={"id": task, "data": data or {"text": document.text, "name": document.name}, "updated_at": moment(0)},
    )


def predict_body(texts, config=GARDEN, project=1):
    tasks = [{"id": number, "data": {"text": text}} for number, text in enumerate(texts, 1)]
    return {"tasks": tasks, "project": f"{project}.{int(_START.timestamp())}", "label_config": config}
