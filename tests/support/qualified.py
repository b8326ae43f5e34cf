"""Made-up documents with attributes."""

import random
from dataclasses import replace

from samples import PLANTS, marked

OPENINGS = {"We saw no": "Negated", "We perhaps saw": "Speculated", "We clearly saw": None, "Today we found": None}


def sightings(count, seed=0):
    """Each has a plant whose Assertion depends on the words before it, and a tool that may be Broken."""
    rng, documents = random.Random(seed), []
    for number in range(count):
        opening, plant, state = rng.choice(list(OPENINGS)), rng.choice(list(PLANTS)), rng.choice(["bent", "good"])
        source = f"{opening} [{plant}|PLANT|p|{PLANTS[plant]}] beside a {state} [spade|TOOL|t] in bed {seed}-{number}."
        document = marked(source, [("CUTS", "t", "p")], name=f"sighting-{seed}-{number}")
        values = {"Assertion": OPENINGS[opening]}, {"Broken": "true" if state == "bent" else None}
        changed = {
            mention: replace(mention, attributes={name: value for name, value in own.items() if value})
            for mention, own in zip(document.mentions, values, strict=True)
        }
        documents.append(document.with_mentions(changed))
    return documents


def without_attributes(document):
    return document.with_mentions({mention: replace(mention, attributes={}) for mention in document.mentions})
