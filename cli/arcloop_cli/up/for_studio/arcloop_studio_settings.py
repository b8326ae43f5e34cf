"""Django settings for the Label Studio that `up` starts. They run in its environment, where this folder is on the path.

As it comes, Label Studio on SQLite answers 500 to one of two requests that write at the same moment, such as a Submit
and a push of suggestions. With these settings the second waits its turn. It also fetches the "tips" on its pages
from the internet, and with these settings it does not.
"""

import os
from collections.abc import Callable
from typing import Any

# Its settings ask Django for their own values while they are still being read.
os.environ["DJANGO_SETTINGS_MODULE"] = "label_studio.core.settings.label_studio"

from label_studio.core.settings.label_studio import *  # noqa: F403
from label_studio.core.settings.label_studio import DATABASES, MIDDLEWARE

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["OPTIONS"] |= {"transaction_mode": "IMMEDIATE", "timeout": 60}

MIDDLEWARE.insert(0, f"{__name__}.without_tips")


def without_tips(respond: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Django middleware that answers as Label Studio does without a network."""
    from django.http import JsonResponse

    return lambda request: JsonResponse({}, status=404) if request.path.startswith("/heidi-tips") else respond(request)
