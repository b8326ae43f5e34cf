"""How time and memory grow with a text's length, and the memory of a backend with all the starters. Linux only."""

import re
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import torch

from arcloop.api import load
from arcloop.formats.corpus import read_corpus
from arcloop.models.catalogue import light_starters
from arcloop.models.manifest import read_manifest
from arcloop.packs.known import all_palettes
from arcloop_labelstudio.config.writer import config_of_model
from timing import seconds

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
from servers import Stack


def megabytes(field: str, pid: object = "self") -> float:
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def demo_text(name: str) -> str:
    [demo] = (palette.demo for palette in all_palettes() if palette.name == name)
    return "\n".join(document.text for document in read_corpus(demo).documents())


def cost(name: str, n_characters: int) -> tuple[float, float]:
    """CPU seconds, and the rise in peak memory."""
    torch.set_num_threads(1)
    annotator = load(name, device="cpu")
    annotator.annotate(demo_text(name)[:300])
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    text = (demo_text(name) * (1 + n_characters // len(demo_text(name))))[:n_characters]
    before = megabytes("VmRSS")
    return seconds(lambda: annotator.annotate(text)), megabytes("VmHWM") - before


def main() -> None:
    for name in light_starters():
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
            short, long = pool.map(cost, [name] * 2, [100_000, 1_000_000])
        print(
            f"{name}: a million characters take {long[0] / short[0]:.1f} times as long as 100,000, "
            f"and add {long[1]:.0f} MB against {short[1]:.0f} MB"
        )
    with tempfile.TemporaryDirectory() as scratch, Stack(Path(scratch)) as stack:
        for number, (name, folder) in enumerate(light_starters().items()):
            tasks = [{"id": task, "data": {"text": demo_text(name)}} for task in range(100)]
            stack.post(
                "/predict",
                {"project": number, "tasks": tasks, "label_config": config_of_model(read_manifest(folder).labels)},
            )
        print(
            "peak memory of a backend that served 100 tasks with each starter: "
            f"{megabytes('VmHWM', stack.parts['backend'].process.pid):.0f} MB"
        )


if __name__ == "__main__":
    main()
