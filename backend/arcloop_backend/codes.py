"""A project's codes with their names, for a config whose list of codes fetches them. The script needs none."""

from flask import Blueprint, Response, jsonify, request
from werkzeug.exceptions import NotFound

from arcloop_backend.access import same
from arcloop_backend.service import Service
from arcloop_labelstudio.connection import CODES_PATH, codes_key
from arcloop_projects.config import config_of
from arcloop_projects.store import projects

BLUEPRINT = "codes"


def code_lists(service: Service) -> Blueprint:
    """The key in the address takes the place of the backend's password, which annotators do not have."""
    routes = Blueprint(BLUEPRINT, __name__)

    @routes.route(f"{CODES_PATH}/<int(max={2**62}):number>/<key>")
    def codes(number: int, key: str) -> Response:
        secret = service.settings.secret
        with service.database.read() as db:
            is_right = secret and same(key, codes_key(secret, number))
            project = projects.find(db, number) if is_right else None
        if not project or request.path not in project.label_config:  # the key ends with the list that held it
            raise NotFound("There is no such list of codes. Run `arcloop reconfigure` for the project.")
        items = []
        if codebook := config_of(project, service.settings).codebook:
            found = codebook.search(words) if (words := request.args.get("q")) else codebook.entries()
            items = [{"value": codebook.shown(code), "alias": code} for code, _ in found]
        response = jsonify(items=items)
        response.headers["Access-Control-Allow-Origin"] = "*"
        return response

    return routes
