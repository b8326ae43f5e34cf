"""The door: what a model of an earlier format holds, as today's format has it. The stored files are never changed.

Each value that an earlier format left unsaid is written out here, so today's defaults are free to change. Whoever adds
a field to the manifest, or renames a field or a tensor, adds the value that keeps stored models as they were.
"""

from typing import Any

from arcloop.packs.known import code_system_of

EARLIER = (1, 2)
Json = dict[str, Any]

_UNSAID_LABELS: Json = {
    "attributes": [],
    "unpaired_labels": [],
    "reach_sentences": None,
    "joins_lines": False,
    "joins_examples": False,
}
_UNSAID_MEMBER: Json = {"cased": False}
_UNSAID_NETWORK: Json = {
    "passage_words": None,
    "capitals_share": 0.0,
    "line_share": 0.0,
    "freeze_embeddings": False,
    "adapted_share": None,
}
_UNSAID_DECODING: Json = {"attribute": 0.5}
_RENAMED_TENSORS = {"qualifier.": "attribute_head."}  # by the start of the name


def migrated(manifest: Json) -> Json:
    """The content of a model.json of any of the EARLIER formats, in today's."""
    labels, members = manifest["labels"], manifest["members"]
    # A model that began in format 1 kept that format's coder among its weights, in format 2 as well.
    has_coder_file = any(name.endswith("/coder.safetensors") for name in manifest["checksums"])
    is_dense = labels["code_parts"][0] and members[0]["kind"] == "joint" and not has_coder_file
    return manifest | {
        "format_version": 3,
        "labels": migrated_labels(labels),
        "members": [_UNSAID_MEMBER | own | {"network": _UNSAID_NETWORK | own["network"]} for own in members],
        "decoding": _UNSAID_DECODING | manifest["decoding"],
        "dense_codes": labels["code_parts"] if is_dense else [],
    }


def migrated_labels(labels: Json) -> Json:
    """A stored schema of any format, in today's.

    Before there were packs, the rules of all of them held for every model. So a model names each that could have
    changed its answers, but for one that read chemical names and had no use for the words of clinical text.
    """
    if "code_parts" not in labels:
        return labels
    labels = _UNSAID_LABELS | labels
    first_parts = labels.pop("code_parts")[0]
    is_only_chemistry = labels["collapse_names"] and not labels["attributes"] and not first_parts
    domains = {"spanish": not is_only_chemistry, "english": True, "chemistry": True, "oncology": bool(first_parts)}
    labels["domains"] = [name for name, holds in domains.items() if holds]
    codes = [f"{part}/3" if len(part) == 4 else part for part in first_parts]  # a first part was a cell type, or whole
    labels["code_system"] = code_system_of(codes).name or None
    labels["joins_sections"] = labels.pop("joins_examples")
    return labels


def tensor_name(stored: str) -> str:
    """Today's name of a stored tensor. In a checkpoint, that follows a group's name and a slash."""
    group, slash, name = stored.partition("/") if "/" in stored else ("", "", stored)
    for old, new in _RENAMED_TENSORS.items():
        if name.startswith(old):
            name = new + name.removeprefix(old)
    return group + slash + name
