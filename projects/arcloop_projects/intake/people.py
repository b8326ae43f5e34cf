"""Reading the names of Label Studio's users."""

from pydantic import BaseModel

from arcloop.errors import FormatError
from arcloop_labelstudio.client import LabelStudio, LabelStudioError
from arcloop_labelstudio.payloads import Id, checked


class _User(BaseModel):
    id: Id
    first_name: str | None = None
    last_name: str | None = None
    username: str | None = None
    email: str | None = None

    @property
    def name(self) -> str:
        """As Label Studio shows it."""
        return " ".join(f"{self.first_name or ''} {self.last_name or ''}".split()) or self.username or self.email or ""


def read_names(studio: LabelStudio) -> dict[int, str]:
    """From each user's number to their name. Empty if the token may not list users: numbers will do then."""
    try:
        found = studio.call("GET", "/api/users/")
        users = [checked(_User, item) for item in found] if isinstance(found, list) else []
    except (LabelStudioError, FormatError):
        return {}
    return {user.id: user.name for user in users if user.name}
