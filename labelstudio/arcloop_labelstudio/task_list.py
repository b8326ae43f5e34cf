"""A project's list of tasks in Label Studio: which columns it shows, and the link that starts labelling from it."""

from typing import Any

from arcloop_labelstudio.client import LabelStudio
from arcloop_labelstudio.tasks import BRAT, IMPORTED_AS

_OF_ARCLOOP = [f"tasks:data.{BRAT}", f"tasks:data.{IMPORTED_AS}"]
# A tab that names its hidden columns no longer gets Label Studio's defaults, so these are named too.
_OF_LABEL_STUDIO = [
    f"tasks:{name}"
    for name in [
        "inner_id",
        "annotations_results",
        "annotations_ids",
        "predictions_score",
        "predictions_model_versions",
        "predictions_results",
        "file_upload",
        "storage_filename",
        "created_at",
        "updated_at",
        "updated_by",
        "avg_lead_time",
        "draft_exists",
        "cancelled_annotations",
        "total_predictions",
    ]
]
_MOST_USEFUL_FIRST = ["tasks:predictions_score"]


def tidy_task_list(studio: LabelStudio, number: int) -> int:
    """Hide the raw BRAT in the project's first tab, and sort it as the queue is. Returns the tab's id.

    A tab whose columns or order someone has chosen keeps them.
    """
    tabs = studio.call("GET", "/api/dm/views/", project=number)
    data: dict[str, Any] = tabs[0]["data"] if tabs else {"title": "Default", "type": "list", "target": "tasks"}
    hidden = data.get("hiddenColumns") or {"explore": _OF_LABEL_STUDIO, "labeling": _OF_LABEL_STUDIO}
    tidy = data | {
        "hiddenColumns": {where: list(dict.fromkeys([*names, *_OF_ARCLOOP])) for where, names in hidden.items()},
        "ordering": data.get("ordering") or _MOST_USEFUL_FIRST,
    }
    if not tabs:
        return int(studio.call("POST", "/api/dm/views/", {"project": number, "data": tidy})["id"])
    if tidy != data:
        studio.call("PATCH", f"/api/dm/views/{tabs[0]['id']}/", {"project": number, "data": tidy})
    return int(tabs[0]["id"])


def labelling_link(url: str | None, number: int, tab: int) -> str:
    """With the script it does as "Label All Tasks". Without, a browser that never pressed that follows the tab."""
    return f"{(url or '').rstrip('/')}/projects/{number}/data?tab={tab}&labeling=1"
