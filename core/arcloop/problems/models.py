"""What can be wrong with the texts that a model is given."""

from arcloop.problems.problem import Kind


class ModelProblem(Kind):
    """The place is the corpus."""

    SEEN = (
        "the model learnt from {n_seen} of these {n_documents} document(s), such as {first}, or from near-copies of "
        "them, so those are not scored."
    )
    ALL_SEEN = (
        "the model learnt from all of these documents, or from near-copies of them, so a score would flatter it. "
        "Give other texts, or add --include-seen to the evaluation."
    )
