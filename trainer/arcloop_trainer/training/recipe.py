"""Recipes: TOML files that say which members to train, and how."""

import tomllib
from collections.abc import Callable, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from arcloop.errors import FormatError
from arcloop.models.config import LIGHT, Config, MemberSpec, NetworkConfig, Schema
from arcloop.models.manifest import Decoding
from arcloop.packs.known import all_packs, in_order
from arcloop.system.json_input import first_fault
from arcloop.text.decoding import decode

BUILT_IN = Path(__file__).with_name("recipes")


class Schedule(Config):
    """How long and how fast one member is trained. See docs/recipes.md."""

    epochs: int = Field(default=30, gt=0)
    min_steps: int = Field(default=0, ge=0)  # more epochs are added if the corpus is too small for these
    max_steps: int | None = Field(default=None, gt=0)  # epochs are taken away, down to one, to stay near this
    patience: int = Field(default=8, gt=0)  # validations without a gain before stopping
    validate_every: int = Field(default=1, gt=0)  # epochs
    batch_words: int = Field(default=800, gt=0)
    batch_size: int | None = Field(default=None, gt=0)  # in examples; replaces batch_words
    learning_rate: float = Field(default=3e-3, gt=0)
    encoder_learning_rate: float = Field(default=5e-5, gt=0)  # for a transformer's own weights
    body_share: float = Field(default=1.0, gt=0, le=1)  # of those rates, for all but the output layers
    new_label_factor: float = Field(default=1.0, ge=1)  # times the rate, for a label that a continued model lacks
    weight_decay: float = Field(default=0.05, ge=0)
    decay: bool = True  # warm up, then fall to zero
    averaging: float = Field(default=0.0, ge=0, lt=1)  # share of the steps that the kept weights average over


class Distilling(Config):
    """What a student learns from, besides the unlabelled texts."""

    from_teacher: bool = True  # a `light` student starts as the teacher's first light member, if there is one
    gold_repeats: int = Field(default=2, gt=0)  # times in each epoch that the gold is shown
    gold_copies: int = Field(default=0, ge=0)  # of the gold's texts with mentions swapped, for the teacher to label
    temperature: float | None = Field(default=None, ge=1, le=4)  # learn the teacher's probabilities, softened by this
    swap_share: float = Field(default=0.0, ge=0, le=1)  # of the mentions in what the teacher labelled, in each epoch


class Recipe(Config):
    """Which members to train, and how. See docs/recipes.md."""

    name: str
    architecture: Literal["joint", "dutt2021", "rivera2020"] = "joint"
    encoders: tuple[str, ...] = Field(default=(LIGHT,), min_length=1)  # one per member
    domains: tuple[str, ...] = ()  # the model's packs; by default those that the texts belong to
    # Replace `encoders` for a model that has this pack. A recipe may write each as the pack's name and "_encoders".
    domain_encoders: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    pair_encoders: tuple[str, ...] = ()  # dutt2021's relation members
    cased_encoders: tuple[str, ...] = ()  # those that know capitals, but have no tokenizer config to say so
    without_long_token: tuple[int, ...] = ()  # dutt2021's mention members that read names whole
    vectors: str | None = None
    seed: int = 0
    network: NetworkConfig = NetworkConfig()
    training: Schedule = Schedule()
    pair_training: Schedule | None = None
    retraining: Schedule | None = None  # when continuing from a trained model
    adapter_training: Schedule | None = None  # these two replace the others for members with an adapter
    adapter_retraining: Schedule | None = None
    distilling: Distilling = Distilling()
    decoding: Decoding = Decoding()

    @model_validator(mode="before")
    @classmethod
    def _with_domain_encoders(cls, given: Any) -> Any:
        keys = {f"{pack.name}_encoders": pack.name for pack in all_packs()}
        if not isinstance(given, dict) or not isinstance(table := given.get("domain_encoders", {}), dict):
            return given
        table = table | {keys[key]: names for key, names in given.items() if key in keys and names}
        return {key: value for key, value in given.items() if key not in keys} | {"domain_encoders": table}

    @model_validator(mode="after")
    def _knows_its_domains(self) -> Self:
        in_order([*self.domains, *self.domain_encoders])
        return self

    def with_encoders(self, change: Callable[[Sequence[str]], list[str]]) -> "Recipe":
        """The recipe with each of its lists of encoders changed."""
        lists = {key: tuple(change(own)) for key in ("encoders", "pair_encoders") if (own := getattr(self, key))}
        by_domain = {name: tuple(change(own)) for name, own in self.domain_encoders.items() if own}
        return self.model_copy(update={**lists, "domain_encoders": by_domain})

    def adjusted(
        self,
        *,
        encoders: Sequence[str] = (),
        n_members: int | None = None,
        epochs: int | None = None,
        seed: int | None = None,
        vectors: str | None = None,
    ) -> "Recipe":
        """Apply command-line choices. One encoder serves for every member; several give one member each."""
        if vectors and self.architecture != "rivera2020":
            raise FormatError(
                f"--vectors is for the rivera2020 architecture, which the recipe {self.name} does not use."
            )
        count = n_members or (len(encoders) if len(encoders) > 1 else None)
        resized = self.with_encoders(lambda own: list(islice(cycle(encoders or own), count or len(own))))
        changes = resized.model_dump(exclude={"decoding"} - self.model_fields_set)  # an unset [decoding] stays unset
        for key in ("training", "pair_training", "retraining", "adapter_training", "adapter_retraining"):
            if epochs and changes[key]:
                changes[key].update(
                    epochs=epochs,
                    min_steps=0,
                    max_steps=None,
                    validate_every=min(epochs, changes[key]["validate_every"]),
                )
        changes.update(seed=self.seed if seed is None else seed, vectors=vectors or self.vectors)
        return Recipe.model_validate(changes)

    def member_specs(self, schema: Schema) -> list[MemberSpec]:
        """The members to train from nothing on gold with this schema."""
        encoders = next(filter(None, map(self.domain_encoders.get, schema.domains)), self.encoders)
        kind: Literal["joint", "bio", "bmewov"] = (
            "joint" if self.architecture == "joint" else "bio" if self.architecture == "dutt2021" else "bmewov"
        )
        whole = self.network.model_copy(update={"long_token": 0})
        specs = [
            MemberSpec(
                kind=kind,
                encoder=name,
                cased=name in self.cased_encoders,
                network=whole if index in self.without_long_token else self.network,
                vectors=self.vectors,
                codes=index == 0,
            )
            for index, name in enumerate(encoders)
        ]
        if kind == "bio" and schema.relation_labels:
            specs += [
                MemberSpec(kind="pair", encoder=name, cased=name in self.cased_encoders, network=self.network)
                for name in self.pair_encoders or encoders
            ]
        return specs


def read_recipe(name: str) -> Recipe:
    """A built-in recipe by name, or a TOML file by path."""
    built_in = {path.stem: path for path in sorted(BUILT_IN.glob("*.toml"))}
    path = built_in.get(name, Path(name))
    if not path.is_file():
        raise FormatError(f"There is no recipe {name!r}. Give a TOML file or one of: {', '.join(built_in)}.")
    try:
        return Recipe.model_validate({"name": path.stem, **tomllib.loads(decode(path.read_bytes(), str(path)))})
    except ValidationError as error:
        raise FormatError(f"{path}: {first_fault(error)}") from error
    except ValueError as error:
        raise FormatError(f"{path} is not valid TOML in UTF-8: {error}") from error
