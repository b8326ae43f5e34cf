"""Make one model of several that know the same labels: join.py OUT MODEL... --valid CORPUS

The members are copied as they are. The coder, the classifier of assertions and the terms of use are the first model's,
and so are the thresholds unless a recipe gives them. The scores are calibrated anew on --valid.
"""

import argparse
import shutil
from pathlib import Path

from arcloop.codes.coder import CODER_FILE
from arcloop.formats.corpus import read_corpus
from arcloop.models.calibration import Calibration
from arcloop.models.catalogue import find_model
from arcloop.models.lineage import Lineage, write_lineage
from arcloop.models.manifest import read_manifest
from arcloop.models.sources import seal
from arcloop.neural.folder import load_model, member_folder
from arcloop.neural.self_test import store_cpu_results
from arcloop.packs.assertions import CLASSIFIER_FILE
from arcloop.packs.known import all_palettes
from arcloop.system.files import new_folder
from arcloop_cli.corpora import labelled_documents, plain_texts
from arcloop_trainer.training.recipe import read_recipe
from arcloop_trainer.training.teaching import Teacher

if __name__ == "__main__":
    demos = {palette.name: palette.demo for palette in all_palettes()}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("models", nargs="+", type=find_model)
    parser.add_argument("--valid", type=Path, required=True)
    parser.add_argument("--lineage", type=Path, help="record only these texts, where the others were made up")
    parser.add_argument("--thresholds", type=read_recipe, help="a recipe whose [decoding] the model takes")
    parser.add_argument("--twin-of", choices=demos, help="it goes on by the recipe `ensemble`, and gets a self-test")
    given = parser.parse_args()
    together, valid = Teacher(given.models), labelled_documents([given.valid])
    if any(own.labels.attributes != together.schema.attributes for own in together.manifests):
        parser.error("the models must have the same attributes")
    members = [
        (spec, member_folder(folder, index))
        for folder, own in zip(given.models, together.manifests, strict=True)
        for index, spec in enumerate(own.members)
    ]
    members[1:] = [(spec.model_copy(update={"codes": False}), folder) for spec, folder in members[1:]]
    with new_folder(given.out) as staging:
        for index, (spec, folder) in enumerate(members):
            spare = None if spec.codes else shutil.ignore_patterns(CODER_FILE)
            shutil.copytree(folder, member_folder(staging, index), ignore=spare)
        if (classifier := given.models[0] / CLASSIFIER_FILE).is_file():
            shutil.copy(classifier, staging)
        write_lineage(Lineage.of(plain_texts([given.lineage])) if given.lineage else together.lineage, staging)
        first = read_manifest(given.models[0])
        about = first.about | ({"recipe": read_recipe("ensemble").model_dump(mode="json")} if given.twin_of else {})

        def sealed(calibration: Calibration) -> None:
            decoding = (given.thresholds or first).decoding.model_copy(update={"calibration": calibration})
            changes = {"members": tuple(spec for spec, _ in members), "decoding": decoding, "about": about}
            seal(first.model_copy(update=changes), staging)

        sealed(Calibration())
        sealed(
            calibration := Calibration().refitted(list(zip(valid, load_model(staging).annotate(valid), strict=True)))
        )
        if given.twin_of:
            store_cpu_results(staging, read_corpus(demos[given.twin_of]).documents())
            sealed(calibration)
