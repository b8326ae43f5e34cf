"""Django settings for a Label Studio: its own, and Arcloop's script in every page.

They run in Label Studio's environment, with this folder on PYTHONPATH and this module as DJANGO_SETTINGS_MODULE.

As it comes, Label Studio on SQLite answers 500 to one of two requests that write at the same moment, such as a Submit
and a push of suggestions. With these settings the second waits its turn. It also fetches the "tips" on its pages
from the internet, and with these settings it does not.
"""

import os
from collections.abc import Callable
from pathlib import Path as _Path
from typing import Any

# Its settings ask Django for their own values while they are still being read.
os.environ["DJANGO_SETTINGS_MODULE"] = "label_studio.core.settings.label_studio"

from label_studio.core.settings.label_studio import *  # noqa: F403
from label_studio.core.settings.label_studio import DATABASES, MIDDLEWARE, TEMPLATES

_FOLDER = _Path(__file__).parent

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["OPTIONS"] |= {"transaction_mode": "IMMEDIATE", "timeout": 60}

TEMPLATES[0]["DIRS"].insert(0, str(_FOLDER))
MIDDLEWARE.insert(0, f"{__name__}.with_script")


def with_script(respond: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Django middleware that serves the script, and answers for the tips as Label Studio does without a network."""
    from django.http import HttpResponse, JsonResponse
    from django.views.decorators.http import conditional_page

    def script(_: Any) -> Any:
        headers = {"Content-Type": "text/javascript; charset=utf-8", "Cache-Control": "no-cache"}
        return HttpResponse((_FOLDER / "editor.js").read_bytes(), headers=headers)

    def answer(request: Any) -> Any:
        if request.path.endswith("/arcloop/editor.js"):
            return conditional_page(script)(request)
        return JsonResponse({}, status=404) if request.path.startswith("/heidi-tips") else respond(request)

    return answer
