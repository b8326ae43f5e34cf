"""The attribute head: a mention's attributes, such as Negated, from its words in their context."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from arcloop.document import Mention
from arcloop.models.config import NetworkConfig, Schema
from arcloop.neural.batches import Ranges
from arcloop.neural.layers import gelu

_WIDTH = 128
UNKNOWN = -100  # as a wanted class: cross-entropy passes over it


class MentionRange(NamedTuple):
    """The half-open word range of a mention's first fragment, and its label's place in the schema."""

    first: int
    last: int
    label: int


class MentionRanges(NamedTuple):
    """A batch's mentions as tensors."""

    ranges: Ranges  # three for each: its first word, its last word and all its words
    labels: Tensor

    @classmethod
    def of(cls, groups: Sequence[Sequence[MentionRange]], lengths: Sequence[int]) -> "MentionRanges":
        """From each text's mentions and its number of words. There must be at least one mention."""
        first, last, labels = np.array([mention for group in groups for mention in group]).T
        shifts = np.repeat(np.cumsum(lengths) - lengths, list(map(len, groups)))
        bounds = np.stack([first, first + 1, last - 1, last, first, last], 1) + shifts[:, None]
        return cls(Ranges.of(bounds), torch.from_numpy(labels.copy()))


class AttributeHead(nn.Module):
    """A classifier for each attribute, on one shared hidden layer. Class 0 is no value, and the values follow."""

    def __init__(self, input_width: int, schema: Schema, config: NetworkConfig) -> None:
        super().__init__()
        self.describe = nn.Linear(3 * input_width, _WIDTH)
        self.labels = nn.Embedding(len(schema.mention_labels), _WIDTH)
        nn.init.normal_(self.labels.weight, std=0.1)
        self.dropout = nn.Dropout(config.dropout / 2)
        outputs = [nn.Linear(_WIDTH, 1 + len(attribute.values)) for attribute in schema.attributes]
        for output in outputs:
            output.bias.data[1:] = -2.0  # a value that is added later must start quiet
        self.outputs = nn.ModuleList(outputs)

    def forward(self, states: Tensor, mentions: MentionRanges) -> list[Tensor]:
        """From (words, width) states, each attribute's logits: (mentions, 1 + values)."""
        pooled = mentions.ranges.means(states).view(len(mentions.labels), -1)
        hidden = self.dropout(gelu(self.describe(pooled) + self.labels(mentions.labels)))
        return [output(hidden).float() for output in self.outputs]


def wanted_classes(mention: Mention, unchecked: frozenset[str], schema: Schema) -> list[int]:
    """The class that a gold mention teaches for each attribute, or UNKNOWN where nobody was asked."""
    classes = []
    for attribute in schema.attributes:
        if (value := mention.attributes.get(attribute.name)) in attribute.values:
            classes.append(1 + attribute.values.index(value))
        elif attribute.name in unchecked or mention.label not in attribute.labels:
            classes.append(UNKNOWN)
        else:
            classes.append(0)
    return classes


def with_likeliest_values(
    mention: Mention, chances: Sequence[Sequence[float]], schema: Schema, least: float
) -> Mention:
    """The mention with the likeliest value of each attribute that it lacks, if some value is at least that likely."""
    values, scores = {}, {}
    for attribute, (of_none, *of_values) in zip(schema.attributes, chances, strict=True):
        if 1 - of_none >= least and mention.label in attribute.labels and attribute.name not in mention.attributes:
            scores[attribute.name], values[attribute.name] = max(zip(of_values, attribute.values, strict=True))
    if not values:
        return mention
    return replace(
        mention, attributes={**mention.attributes, **values}, attribute_scores={**mention.attribute_scores, **scores}
    )
