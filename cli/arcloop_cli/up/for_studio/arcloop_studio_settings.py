"""Django settings for the Label Studio that `up` starts. They run in its environment, where this folder is on the path.

As it comes, Label Studio on SQLite answers 500 to one of two requests that write at the same moment, such as a Submit
and a push of suggestions. With these settings the second waits its turn.
"""

import os

# Its settings ask Django for their own values while they are still being read.
os.environ["DJANGO_SETTINGS_MODULE"] = "label_studio.core.settings.label_studio"

from label_studio.core.settings.label_studio import *  # noqa: F403
from label_studio.core.settings.label_studio import DATABASES

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["OPTIONS"] |= {"transaction_mode": "IMMEDIATE", "timeout": 60}
