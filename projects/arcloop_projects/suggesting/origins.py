"""Where each label's suggestions come from, under what terms of use, and what more could be borrowed."""

from collections.abc import Mapping
from typing import Any

from arcloop.borrowing.folder import borrowed_by
from arcloop.borrowing.loans import read_loans
from arcloop.models.catalogue import find_model
from arcloop.models.manifest import read_manifest
from arcloop.models.sources import LANGUAGE_MODEL, TERM_LIST, labels_of, source_folder, source_title
from arcloop.models.terms_of_use import terms_of
from arcloop.predicting.term_list import TermList
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_projects.config import terminology_of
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
    return {label.casefold(): title for label, title in found.items() if label not in serving.standing.withheld}


def _listed_labels(serving: Served, config: LabelConfig) -> tuple[str, ...]:
    terminology = terminology_of(serving.settings, config)
    return () if terminology is None else TermList(terminology, schema_of(config).mention_labels).schema.mention_labels


def aided_labels(serving: Served, config: LabelConfig) -> dict[str, str]:
    """From each label that the term list or the language model serves to that one's name. No model is loaded."""
    known = (*labels_of(serving.folder), *read_manifest(serving.folder).sources) if serving.folder else ()
    asked = schema_of(config).mention_labels if serving.settings.llm_url else ()
    offered = {LANGUAGE_MODEL: asked, TERM_LIST: _listed_labels(serving, config)}
    return serving.standing.aided(known, {name: labels for name, labels in offered.items() if labels})


def _sources(serving: Served, number: int, config: LabelConfig) -> dict[str, str]:
    models, schema, aided = _models(serving, number), schema_of(config), aided_labels(serving, config)
    sources = {
        label: source_title(aided[label]) if label in aided else models.get(label.casefold(), NOTHING)
        for label in (*schema.mention_labels, *schema.relation_labels, *config.attributes)
    }
    for label in filter(serving.standing.is_listed, _listed_labels(serving, config)):
        sources[label] += "" if aided.get(label) == TERM_LIST else f", with {source_title(TERM_LIST)}"
    return sources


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
    return {
        "sources": _sources(serving, project.serving, config),
        "terms_of_use": terms_of(serving.folder),
        "proposals": _proposals(serving, project, config),
    }


def by_source(sources: Mapping[str, str]) -> dict[str, list[str]]:
    """The labels of each source, for showing."""
    return {title: [label for label in sources if sources[label] == title] for title in sources.values()}
