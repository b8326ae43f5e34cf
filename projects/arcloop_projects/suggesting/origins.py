"""Where each label's suggestions come from, under what terms of use, and what more could be borrowed."""

from collections.abc import Mapping
from typing import Any

from arcloop.borrowing.folder import borrowed_by
from arcloop.borrowing.loans import read_loans
from arcloop.models.catalogue import find_model
from arcloop.models.manifest import read_manifest
from arcloop.models.sources import labels_of, source_folder, source_title
from arcloop.models.terms_of_use import terms_of
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_projects.store.records import Project
from arcloop_projects.suggesting.borrowing import open_matches, schema_of, with_loans
from arcloop_projects.suggesting.choice import Served

NOTHING = "memory alone"


def _models(serving: Served, number: int) -> dict[str, str]:
    """From each label that a model shows, in lower case, to that model."""
    if not (folder := serving.folder):
        return {}
    if serving.is_trained:
        manifest = read_manifest(folder)
        found = dict.fromkeys(labels_of(folder), f"version {number}, the project's own model")
        for label, name in manifest.sources.items():
            found[label] = borrowed_by(source_folder(folder, name)).get(label, source_title(name))
    else:
        found = dict.fromkeys(labels_of(folder), folder.name) | borrowed_by(folder)
    return {label.casefold(): title for label, title in found.items() if label not in serving.withheld}


def _proposals(serving: Served, project: Project, config: LabelConfig) -> list[dict[str, Any]]:
    own = serving.settings
    matches = [] if read_loans(own.labels)[1] else open_matches(own, config, serving.matches)
    proposals = []
    for lender in dict.fromkeys(match.loans[0].lender for match in matches):
        its = [match for match in matches if match.loans[0].lender == lender]
        proposals.append(
            {
                "starter": lender,
                "terms_of_use": " ".join(terms_of(find_model(lender)).values()),
                "documents": (project.matches or {})["n_documents"],
                "matches": [
                    {
                        "label": match.loans[0].label,
                        "from": "+".join(loan.source for loan in match.loans),
                        "found": match.n_found,
                        "gold": match.n_gold,
                        "suggested": match.n_suggested,
                    }
                    for match in its
                ],
                "labels": with_loans(own.labels, (loan for match in its for loan in match.loans)),
            }
        )
    return proposals


def origins(serving: Served, project: Project, config: LabelConfig) -> dict[str, Any]:
    """As `status --json` has them. A proposal's `labels` is the setting that accepts it."""
    models, schema = _models(serving, project.serving), schema_of(config)
    labels = (*schema.mention_labels, *schema.relation_labels, *config.attributes)
    return {
        "sources": {label: models.get(label.casefold(), NOTHING) for label in labels},
        "terms_of_use": terms_of(serving.folder),
        "proposals": _proposals(serving, project, config),
    }


def by_source(sources: Mapping[str, str]) -> dict[str, list[str]]:
    """The labels of each source, for showing."""
    return {title: [label for label in sources if sources[label] == title] for title in sources.values()}
