"""The check that every recipe must pass, on any device."""

import torch

from arcloop.document import Document
from arcloop.neural.folder import load_model, save_model
from arcloop.scoring.metrics import mention_counts, relation_counts, total
from arcloop_trainer.training.members import train_members
from arcloop_trainer.training.plan import make_plan
from arcloop_trainer.training.recipe import Schedule, read_recipe
from samples import content, garden, marked

CONTINUOUS = [document for document in garden(18) if all(len(m.fragments) == 1 for m in document.mentions)]


def f1(count, model, documents):
    return total(count, zip(documents, model.annotate(documents), strict=True)).f1


def hurried(name, *encoders, **changes):
    """A built-in recipe with small encoders, and a schedule for a dozen documents."""
    schedule = Schedule(epochs=1, min_steps=90, batch_words=130, learning_rate=5e-3, encoder_learning_rate=5e-4)
    recipe = read_recipe(name).adjusted(encoders=encoders, n_members=len(encoders), **changes)
    adapting = schedule.model_copy(update={"encoder_learning_rate": 4e-3})
    return recipe.model_copy(update={"training": schedule, "pair_training": schedule, "adapter_training": adapting})


def check_recipe(recipe, folder, device):
    """The check that every recipe must pass."""
    plan = make_plan(recipe, CONTINUOUS)
    model = train_members(plan, folder / "work", device=device)
    save_model(model, folder / "model", about=plan.about())
    reloaded = load_model(folder / "model", device)
    assert f1(mention_counts, reloaded, CONTINUOUS) > 0.95
    if recipe.architecture != "rivera2020":
        assert f1(relation_counts, reloaded, CONTINUOUS) > 0.9
    long = Document(text=" ".join(document.text for document in CONTINUOUS * 3))
    run_on = Document(text=long.text.replace(".", " ,"))  # one sentence, longer than the encoder's window
    texts = [CONTINUOUS[0], long, Document(text=""), Document(text="😀 \ud800"), CONTINUOUS[1], run_on]
    together = list(map(content, reloaded.annotate(texts)))
    assert (
        together
        == [content(reloaded.annotate([text])[0]) for text in texts]
        == list(map(content, model.annotate(texts)))
    )
    assert max(mention.end for mention, _ in together[1][1]) > 0.9 * len(long.text)
    words = run_on.text.split()
    with torch.inference_mode():
        states = reloaded.members[0].encoder.encode([words[:3], words])
    assert len(words) > 512 and len(states) == len(words) + 3 and states.isfinite().all()
    # It can be trained on, with a label that it has not seen.
    start = folder / "model"
    more = [*CONTINUOUS[:2], marked("On [Monday|DAY] we rested.")]
    continued = train_members(make_plan(recipe.adjusted(epochs=1), more, start=start), folder / "more", device=device)
    assert "DAY" in continued.schema.mention_labels and f1(mention_counts, continued, CONTINUOUS) > 0.9
    assert {path.suffix for path in (folder / "model").rglob("*.*")} == {".json", ".safetensors"}
