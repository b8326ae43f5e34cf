from dataclasses import replace

from arcloop.document import CODE, Document
from arcloop.models.config import Schema, Thresholds
from arcloop.predicting.by_label import ByLabel
from arcloop.predicting.offered import Offered
from arcloop.predicting.predictor import ScoredDocument
from arcloop.predicting.suggester import Suggester
from samples import marked


class Fixed:
    """A predictor that knows one annotated text, and ignores thresholds."""

    def __init__(self, source, arcs=(), uncertainty=0.0, **attributes):
        document = marked(source, arcs)
        self.document = document.with_mentions(
            {m: replace(m, attributes=attributes, score=0.9 if m.start else 0.4) for m in document.mentions}
        )
        self.schema, self.uncertainty = Schema().extended([self.document]), uncertainty

    def predict(self, documents, thresholds=None):
        return [ScoredDocument(document=self.document, uncertainty=self.uncertainty) for _ in documents]

    def predict_attributes(self, documents):
        values = self.document.mentions[0].all_attributes
        return [
            d.with_mentions({m: m.with_attributes(values | m.all_attributes) for m in d.mentions}) for d in documents
        ]


OLD = Fixed("[Rose|PLANT|p|1] cut by [saw|TOOL|t] on Monday", [("CUTS", "t", "p")], Size="big")
NEW = Fixed(
    "[Rose|PLANT|p|2] cut [by saw|TOOL|t] on [Monday|DAY|d]",
    [("WHEN", "p", "d"), ("WHEN", "t", "d"), ("CUTS", "p", "t")],
    uncertainty=3,
    Size="small",
    Mood="sad",
)
TEXT = Document(text=OLD.document.text)


def shown(document):
    mentions = {document.text_of(mention): mention.all_attributes for mention in document.mentions}
    return mentions, [(document.text_of(a.source), a.label, document.text_of(a.target)) for a in document.relations]


def test_a_new_label_comes_from_one_predictor_and_the_rest_from_another():
    both = ByLabel(OLD, {"DAY": NEW, "WHEN": NEW})
    [found] = Suggester(both).suggest([TEXT])
    assert shown(found.document) == (
        {"Rose": {CODE: "1", "Size": "big"}, "saw": {"Size": "big"}, "Monday": {"Size": "small", "Mood": "sad"}},
        [("Rose", "WHEN", "Monday"), ("saw", "CUTS", "Rose"), ("saw", "WHEN", "Monday")],  # its end was "by saw"
    )
    assert found.document.relations[0].source.code == "1" and found.uncertainty == 3
    assert both.schema.names == {"PLANT", "TOOL", "DAY", "CUTS", "WHEN"}
    assert {a.name: a.labels for a in both.schema.attributes} == {"Size": ("PLANT", "TOOL", "DAY"), "Mood": ("DAY",)}


def test_an_attribute_or_the_code_may_be_chosen_too_for_found_and_for_given_mentions():
    suggester = Suggester(ByLabel(OLD, {"Mood": NEW, CODE: NEW}))
    wanted = {CODE: "2", "Size": "big", "Mood": "sad"}
    assert shown(suggester.annotate([TEXT])[0])[0]["Rose"] == wanted
    assert shown(suggester.predict_attributes([marked("A [fern|PLANT]")])[0])[0] == {"fern": wanted}


def test_a_new_label_gets_its_attributes_from_its_own_predictor_if_the_chosen_one_lacks_that_label():
    [found] = Suggester(ByLabel(OLD, {"DAY": NEW, "Size": OLD})).annotate([TEXT])
    assert [mention.attributes["Size"] for mention in found.mentions] == ["big", "big", "small"]


def test_a_score_of_zero_is_under_any_threshold_and_no_score_is_under_none():
    model = Fixed("[Rose|PLANT] by [saw|TOOL]")
    rose, saw = model.document.mentions
    model.document = model.document.annotated([replace(rose, score=0.0), replace(saw, score=None)])
    assert Suggester(model, Thresholds(mention=0.5)).annotate([TEXT])[0].mentions == (saw,)


def test_thresholds_and_the_offered_labels_hold_for_any_predictor():
    assert shown(Suggester(OLD, Thresholds(mention=0.5)).annotate([TEXT])[0]) == ({"saw": {"Size": "big"}}, [])
    offered = Offered(mention_labels=("Plant",), codes=True)
    [found] = Suggester(OLD, offered=offered).annotate([TEXT])
    assert [(mention.label, mention.all_attributes) for mention in found.mentions] == [("Plant", {CODE: "1"})]


def test_what_memory_adds_gets_attributes_and_is_kept_out_of_the_unaided_suggestion():
    class Memory:
        def applied(self, document, task=None):
            return document.annotated([*document.mentions, *marked("Rose cut by saw on [Monday|TOOL]").mentions])

    [found] = Suggester(OLD, memory=Memory()).suggest([TEXT])
    assert shown(found.document)[0]["Monday"] == {"Size": "big"} and found.unaided == OLD.document
