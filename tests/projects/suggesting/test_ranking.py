from arcloop.document import Document
from arcloop.predicting.predictor import ScoredDocument
from arcloop_projects.suggesting.ranking import usefulness


def test_order_is_corrected_for_length_and_for_near_duplicates():
    doubtful = "Heat 5 g of the green salt with acid until it melts and then cool the flask in ice"
    texts = {
        doubtful: 9,
        doubtful.replace("5", "70"): 8.9,
        "Some other words that tell of quite another matter and are long " * 20: 12,
        "A short note about willows by the river in spring": 3,
    }
    pool = [
        ScoredDocument(document=Document(text=text), uncertainty=value, disagreement=value)
        for text, value in texts.items()
    ]
    for order in ("uncertainty", "disagreement"):
        first, copy, long, short = usefulness(pool, [], order)
        assert first > short > long > copy
        assert usefulness(pool, [doubtful], order)[0] < long
