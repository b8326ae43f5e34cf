"""ES modules as one script, which a page or a userscript can hold. It takes no Node, and so knows few forms.

A module imports with `import { a, b } from "./x.js";`, or from "#package/x.js" for a file in a Python package. It
exports with `export function`, `export class` or `export const`. Imports may form no cycle.
"""

import json
import re
from importlib.resources import files
from pathlib import Path

STYLE = Path(__file__).with_name("drawing.css")
_IMPORT = re.compile(r'^import (\{[\w\s,]+\}) from "([^"]+)";', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:async )?(?:function|class|const) (\w+))", re.MULTILINE)


def _imported(name: str, importer: Path) -> Path:
    package, _, rest = name.removeprefix("#").partition("/")
    return (Path(str(files(package)), rest) if name.startswith("#") else importer.parent / name).resolve()


def bundle(entry: Path, argument: object) -> str:
    """A script that calls the entry module's `main` with this JSON value."""
    modules: dict[Path, str] = {}  # each after those that it imports

    def name_of(path: Path) -> str:
        if path not in modules:
            source = path.read_text(encoding="utf-8")
            body = _IMPORT.sub(lambda found: f"const {found[1]} = {name_of(_imported(found[2], path))};", source)
            exported, body = ", ".join(_EXPORT.findall(body)), _EXPORT.sub("", body)
            if left := re.search(r"^(?:import|export) .*", body, re.MULTILINE):
                raise ValueError(f"{path.name} cannot be bundled, because of: {left[0]}")
            opening = f"const module{len(modules)} = (() => {{ // {path.name}"
            modules[path] = f"{opening}\n{body}return {{ {exported} }};\n}})();"
        return f"module{list(modules).index(path)}"

    call = f"{name_of(entry.resolve())}.main({json.dumps(argument, sort_keys=True)});"
    return "\n".join(["(() => {", '"use strict";', *modules.values(), call, "})();", ""])
