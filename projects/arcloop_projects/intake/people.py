"""Reading Label Studio's users."""

from pydantic import BaseModel

from arcloop.errors import FormatError
from arcloop_labelstudio.client import LabelStudio, LabelStudioError
from arcloop_labelstudio.payloads import Id, Moment, checked
from arcloop_projects.store.people import Person


class _User(BaseModel):
    id: Id
    first_name: str | None = None
    last_name: str | None = None
    username: str | None = None
    email: str | None = None
    date_joined: Moment = None

    @property
    def name(self) -> str:
        """As Label Studio shows it."""
        return " ".join(f"{self.first_name or ''} {self.last_name or ''}".split()) or self.username or self.email or ""

    def person(self) -> Person:
        joined = self.date_joined.timestamp() if self.date_joined else None
        return Person(self.name, self.email.casefold() if self.email else None, joined)


def read_people(studio: LabelStudio) -> dict[int, Person]:
    """By their numbers. Empty if the token may not list users: numbers will do then."""
    try:
        found = studio.call("GET", "/api/users/")
        users = [checked(_User, item) for item in found] if isinstance(found, list) else []
    except (LabelStudioError, FormatError):
        return {}
    return {user.id: user.person() for user in users if user.name}
