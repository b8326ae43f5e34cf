"""What a model predicts and how its networks are shaped. Imports without torch."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from arcloop.attributes import Attribute, appended
from arcloop.document import Document, Mention, reading_order
from arcloop.packs.known import Packs, code_system_of, code_systems, in_order, packs_named, recognised
from arcloop.text.words import Words, sentence_starts, split_words

LIGHT = "light"


class Config(BaseModel):
    """Frozen, and an unknown key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid")


def _extended_attributes(known: Sequence[Attribute], mentions: Sequence[Mention]) -> tuple[Attribute, ...]:
    before = {attribute.name: attribute for attribute in known}
    extended = []
    for name in appended(before, (name for mention in mentions for name in mention.attributes)):
        old = before.get(name, Attribute(name=name, values=(), labels=()))
        holders = [mention for mention in mentions if name in mention.attributes]
        extended.append(old.extended((m.attributes[name] for m in holders), (m.label for m in holders)))
    return tuple(extended)


class Schema(Config):
    """What was seen in the training data. Lists only grow at the end, so weights keep their rows."""

    domains: tuple[str, ...] = ()  # the packs by whose rules its texts are read and its codes are chosen
    mention_labels: tuple[str, ...] = ()
    relation_labels: tuple[str, ...] = ()
    coded_labels: tuple[str, ...] = ()  # the mention labels that were seen with a code
    code_system: str | None = None  # the name of a pack's system, if the codes were mostly of it
    attributes: tuple[Attribute, ...] = ()  # all but the code
    discontinuous: bool = False
    # Mention labels that were added to a model with arcs, and have had none. The pair scorer does not see their
    # mentions, which would otherwise stand between the pieces that it has learnt to link.
    unpaired_labels: tuple[str, ...] = ()
    reach_back: int = 8  # how many pieces away an arc's target may be
    reach_forward: int = 2
    reach_sentences: int | None = None  # how many sentences away, if the arcs were seen to stay that close
    joins_lines: bool = False  # whether mentions were seen to run over a line break that is not mere wrapping
    joins_sections: bool = False  # whether arcs were seen to run from one section of a text to another
    collapse_names: bool = False  # whether a pack's long names are read as few words

    @property
    def packs(self) -> Packs:
        """Those that `domains` names."""
        return packs_named(self.domains)

    def words(self, text: str) -> Words:
        """The text as a joint member reads it."""
        return self.packs.words(text, collapse_names=self.collapse_names)

    @property
    def names(self) -> frozenset[str]:
        """The labels of mentions and relations."""
        return frozenset((*self.mention_labels, *self.relation_labels))

    @property
    def attribute_names(self) -> frozenset[str]:
        """The attributes' names, the code aside."""
        return frozenset(attribute.name for attribute in self.attributes)

    @property
    def suggested_attributes(self) -> dict[str, tuple[str, ...]]:
        """The values of each attribute that a suggester gives with it: its own, and those that its palette adds."""
        found = {attribute.name: attribute.values for attribute in self.attributes}
        packs = self.packs.members
        for palette in (own for pack in packs for own in pack.palettes if own.fits(self.mention_labels)):
            if any(pack.assertions for pack in packs):
                found |= {name: appended(found.get(name, ()), values) for name, values in palette.attributes.items()}
        return found

    @property
    def has_codes(self) -> bool:
        """Whether any mention was seen with a code."""
        return bool(self.coded_labels)

    @property
    def has_pairs(self) -> bool:
        """Whether pieces are ever linked, by an arc or as one mention."""
        return self.discontinuous or bool(self.relation_labels)

    def extended(self, documents: Sequence[Document], domains: Sequence[str] = ()) -> "Schema":
        """This schema with all that the documents add. Unless `domains` are named, it gains those that they are of."""
        mentions = [mention for document in documents for mention in document.mentions]
        system = code_system_of([mention.code for mention in mentions if mention.code])
        owners = [name for name, own in code_systems().items() if own is system]
        domains = in_order([*self.domains, *owners, *(domains or recognised([d.text for d in documents]))])
        packs = packs_named(domains)
        reaches = sorted(reach for document in documents for reach in _reaches(document)) or [0]
        rare = len(reaches) // 1000
        return Schema(
            domains=domains,
            mention_labels=appended(self.mention_labels, (mention.label for mention in mentions)),
            relation_labels=appended(self.relation_labels, (arc.label for d in documents for arc in d.relations)),
            coded_labels=appended(self.coded_labels, (mention.label for mention in mentions if mention.code)),
            code_system=self.code_system or system.name or None,
            attributes=_extended_attributes(self.attributes, mentions),
            discontinuous=self.discontinuous or any(len(mention.fragments) > 1 for mention in mentions),
            unpaired_labels=self._extended_unpaired_labels(documents),
            reach_back=max(self.reach_back, min(64, 4 - reaches[rare])),
            reach_forward=max(self.reach_forward, min(64, 2 + reaches[-1 - rare])),
            reach_sentences=self._extended_reach_sentences(documents),
            joins_lines=self.joins_lines or _often_cross(documents, packs.lines.line_starts, _mention_ends),
            joins_sections=self.joins_sections or _often_cross(documents, packs.lines.section_starts, _arc_ends),
            collapse_names=self.collapse_names if self.mention_labels else _names_can_collapse(documents, packs),
        )

    def _extended_unpaired_labels(self, documents: Sequence[Document]) -> tuple[str, ...]:
        if not self.has_pairs:
            return ()
        mentions = [mention for document in documents for mention in document.mentions]
        paired = {end.label for d in documents for arc in d.relations for end in (arc.source, arc.target)}
        paired |= {mention.label for mention in mentions if len(mention.fragments) > 1}
        new = {mention.label for mention in mentions}.difference(self.mention_labels)
        return tuple(label for label in appended(self.unpaired_labels, new) if label not in paired)

    def _extended_reach_sentences(self, documents: Sequence[Document]) -> int | None:
        """0 or 1 if all but one in two hundred links stay that close. It saves scoring most pairs."""
        if self.relation_labels and self.reach_sentences is None:
            return None
        gaps = sorted(_crossings(documents, _sentence_offsets, _arc_ends))
        if not gaps:
            return self.reach_sentences
        reach = max(self.reach_sentences or 0, gaps[-1 - len(gaps) // 200])
        return reach if reach <= 1 else None


Cuts = Callable[[str], list[int]]
Ends = Callable[[Document], list[tuple[int, int]]]


def _mention_ends(document: Document) -> list[tuple[int, int]]:
    return [(mention.start, mention.end - 1) for mention in document.mentions]


def _arc_ends(document: Document) -> list[tuple[int, int]]:
    return [(arc.source.start, arc.target.start) for arc in document.relations]


def _sentence_offsets(text: str) -> list[int]:
    words = split_words(text)
    return [words.starts[place] for place in sentence_starts(words.forms)]


def _crossings(documents: Sequence[Document], cuts_of: Cuts, ends_of: Ends) -> list[int]:
    """For each pair of offsets, how many cuts lie between them."""
    counts = []
    for document in documents:
        if ends := ends_of(document):
            cuts = cuts_of(document.text)
            counts += [abs(bisect_right(cuts, one) - bisect_right(cuts, other)) for one, other in ends]
    return counts


def _often_cross(documents: Sequence[Document], cuts_of: Cuts, ends_of: Ends) -> bool:
    counts = _crossings(documents, cuts_of, ends_of)
    return sum(map(bool, counts)) > len(counts) / 50


def _reaches(document: Document) -> list[int]:
    place = {mention: index for index, mention in enumerate(sorted(set(document.mentions), key=reading_order))}
    return [place[arc.target] - place[arc.source] for arc in document.relations]


def _names_can_collapse(documents: Sequence[Document], packs: Packs) -> bool:
    """Collapse where it shortens the texts by a tenth and hides under 1% of the mention boundaries."""
    n_words = n_short = n_hidden = n_fragments = 0
    for document in documents[:300]:
        full, short = split_words(document.text), packs.words(document.text, collapse_names=True)
        n_words, n_short = n_words + len(full), n_short + len(short)
        hidden = (set(full.starts) - set(short.starts), set(full.ends) - set(short.ends))
        for mention in document.mentions:
            n_fragments += len(mention.fragments)
            n_hidden += sum(start in hidden[0] or end in hidden[1] for start, end in mention.fragments)
    return n_short < 0.9 * n_words and n_hidden <= 0.01 * n_fragments


class NetworkConfig(Config):
    """A recipe's [network]: the shape of a member, and how its training examples are varied. See docs/recipes.md."""

    # The light encoder.
    n_rows: int = Field(default=32768, gt=1)
    feature_width: int = Field(default=32, gt=0)
    # Small first weights learn quickly. Large ones keep a rare word from being learnt before its context is.
    feature_scale: float = Field(default=0.02, gt=0)
    feature_dropout: float = Field(default=0.15, ge=0, lt=1)
    word_dropout: float = Field(default=0.03, ge=0, lt=1)
    recurrent_dropout: float = Field(default=0.0, ge=0, lt=1)  # of the LSTMs' state-to-state weights
    hidden_width: int = Field(default=128, gt=0)
    n_layers: int = Field(default=2, gt=0)
    # All members.
    dropout: float = Field(default=0.3, ge=0, lt=1)
    shared_dropout: bool = True  # one mask for all the words of a passage
    pair_width: int = Field(default=64, gt=0)
    swap_share: float = Field(default=0.0, ge=0, le=1)  # of mentions, swapped each epoch for one of like role
    empty_share: float = Field(default=0.3, gt=0, le=1)  # of passages without a mention, kept each epoch
    # Joint members.
    # Added to empty_share, times how often the passage's likeliest word begins a mention: near misses teach most.
    near_miss_share: float = Field(default=0.0, ge=0)
    # In the pair scorer, labels start this many times larger, and words are learnt this many times more slowly. From
    # few documents it would else learn the words by heart, and never which labels an arc joins.
    label_lead: float = Field(default=1.0, ge=1)
    margin: float = Field(default=0.0, ge=0)  # by which each right tag should win in training (softmax-margin)
    passage_words: int | None = Field(default=None, gt=0)  # roughly the most in a training passage
    capitals_share: float = Field(default=0.0, ge=0, le=1)  # of passages, put into capitals each epoch
    line_share: float = Field(default=0.0, ge=0, le=1)  # of mentions, also shown each epoch as a short line
    # Transformers.
    freeze_embeddings: bool = False  # most of a multilingual encoder's weights, which a CPU is slow to update
    # Adapters. With `adapted_share`, a transformer stays frozen, and only an adapter is trained.
    adapted_share: float | None = Field(default=None, gt=0, le=1)  # of its layers, counted from the top
    dropped_share: float = Field(default=0.0, ge=0, lt=1)  # the very top serves pretraining's task, and is not read
    adapter_rank: int = Field(default=16, gt=0)
    window: int = Field(default=510, ge=32)  # subwords that are read at once
    n_variants: int = Field(default=1, gt=0)  # ways in which each document is cut and varied; each is read anew
    # dutt2021.
    long_token: int = Field(default=25, ge=0)  # Dutt et al. 2021, section 4.1; 0 turns it off
    max_mention_gap: int = Field(default=10, gt=0)  # section 4.3
    negative_share: float = Field(default=1.0, gt=0, le=1)  # section 5.3
    # rivera2020.
    char_width: int = Field(default=25, gt=0)  # Rivera-Zavala and Martínez 2020, section 2.3.1
    freeze_encoder: bool = False


class MemberSpec(Config):
    """All that is needed, besides the schema, to build a member."""

    kind: Literal["joint", "bio", "pair", "bmewov"] = "joint"
    encoder: str = LIGHT
    cased: bool = False  # keep capitals and accents, whatever the encoder's tokenizer would do
    network: NetworkConfig = NetworkConfig()
    vectors: str | None = None  # a word2vec or fastText text file
    codes: bool = True  # whether a joint member holds the coder, of which an ensemble needs only one

    @property
    def has_adapter(self) -> bool:
        """Whether its encoder is a frozen public one, which its folder names and does not hold."""
        return self.encoder != LIGHT and self.network.adapted_share is not None


class Thresholds(Config):
    """The least score at which something is suggested; None leaves it to the model."""

    mention: float | None = Field(default=None, gt=0, lt=1)
    relation: float | None = Field(default=None, gt=0, lt=1)
