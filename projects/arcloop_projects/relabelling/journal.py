"""What a stopped relabelling must not forget. All else shows in the project's config and annotations."""

import json
from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field

from arcloop.system.files import new_file


class Journal(BaseModel):
    """It holds ids and a path, and no text."""

    path: Path = Field(exclude=True)
    backup: Path | None = None
    detached: dict[int, int] = Field(default_factory=dict)  # from a draft to the annotation that it belongs to

    @classmethod
    def at(cls, path: Path) -> Self:
        """The one that an earlier run left, or an empty one."""
        return cls.model_validate({**(json.loads(path.read_bytes()) if path.is_file() else {}), "path": path})

    def save(self) -> None:
        """It is on the disk when this returns."""
        with new_file(self.path, overwrite=True) as staging:
            staging.write_text(self.model_dump_json())
