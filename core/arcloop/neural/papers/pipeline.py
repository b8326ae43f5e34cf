"""The papers' members as one model: vote on mentions, sift them, then vote on relations."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from arcloop.document import Document
from arcloop.models.manifest import Decoding
from arcloop.neural.member import Member
from arcloop.neural.model import Model
from arcloop.neural.papers.dutt import BioMember, PairMember
from arcloop.neural.papers.tagger import SentenceTagger
from arcloop.predicting.predictor import ScoredDocument, entropy
from arcloop.scoring.metrics import Item
from arcloop.scoring.voting import majority, shares


def _elect(ballots: Sequence[Sequence[Item]]) -> list[Item]:
    """The majority's items, each scored by the mean of all members' confidence in it."""
    confidence: dict[Item, float] = defaultdict(float)
    for ballot in ballots:
        for item in ballot:
            confidence[item] += (item.score or 0) / len(ballots)
    return [replace(item, score=confidence[item]) for item in majority(ballots)]


class Pipeline(Model):
    """Taggers, with pair classifiers if the schema has relations. It predicts no codes or attributes."""

    def __init__(self, members: Sequence[Member], decoding: Decoding | None = None) -> None:
        super().__init__(members, decoding)
        self.taggers = [member for member in members if isinstance(member, SentenceTagger)]
        self.classifiers = [member for member in members if isinstance(member, PairMember)]

    def _predict(self, documents: Sequence[Document], decoding: Decoding) -> list[ScoredDocument]:
        packs = self.schema.packs.members if decoding.sieves and isinstance(self.taggers[0], BioMember) else ()
        sift = next((pack.sift for pack in packs if pack.sift), lambda _, mentions: mentions)
        votes = list(zip(*(tagger.tag(documents) for tagger in self.taggers), strict=True))
        tagged = [
            document.annotated(sift(document.text, _elect(ballots)))
            for document, ballots in zip(documents, votes, strict=True)
        ]
        return [
            ScoredDocument(
                document=document,
                uncertainty=entropy(
                    item.score or 0 for items in (document.mentions, document.relations) for item in items
                ),
                disagreement=sum(math.sqrt(share * (1 - share)) for share in shares(ballots).values()),
            )
            for document, ballots in zip(self._relate(tagged), votes, strict=True)
        ]

    def _relate(self, documents: Sequence[Document]) -> list[Document]:
        if not self.classifiers:
            return super()._relate(documents)
        votes = zip(*(classifier.link(documents) for classifier in self.classifiers), strict=True)
        return [d.annotated(d.mentions, _elect(ballots)) for d, ballots in zip(documents, votes, strict=True)]
