"""A starter's terms of use pass to all that is built on it: what goes on from its weights, or holds a copy of them."""

from collections.abc import Iterable
from pathlib import Path

from arcloop.models.catalogue import GPU_SUFFIX
from arcloop.models.manifest import read_manifest
from arcloop.packs.assertions import CLASSIFIER_FILE
from arcloop.packs.known import all_packs

TERMS = "terms_of_use"  # the key in a manifest's `about`


def terms_of(*folders: Path | None) -> dict[str, str]:
    """From the name of each starter behind these models to its terms, in a sentence or two."""
    found: dict[str, str] = {}
    for folder in filter(None, folders):
        manifest = read_manifest(folder)
        own = dict(manifest.about.get(TERMS, {}))
        for pack in all_packs():
            if folder.resolve().parent == pack.folder.resolve() / "starters":
                name = folder.name.removesuffix(GPU_SUFFIX)
                own[name] = pack.terms_of_use.get(name, "See the README.md in the starter's folder.")
        if not own and (folder / CLASSIFIER_FILE).exists():  # with no starter behind it, that came from a pack's
            packs = manifest.labels.packs.members
            own = {f"the {pack.name} assertions": pack.assertions.terms_of_use for pack in packs if pack.assertions}
        found |= own
    return dict(sorted(found.items()))


def about_terms(folders: Iterable[Path | None]) -> dict[str, dict[str, str]]:
    """What to add to the `about` of a model that is built on these."""
    terms = terms_of(*folders)
    return {TERMS: terms} if terms else {}
