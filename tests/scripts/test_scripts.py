"""The parts of the scripts that know no page, under Node's own test runner; and the bundles, as Node reads them."""

import shutil
import subprocess
from pathlib import Path

import pytest

from arcloop.drawing.bundle import bundle
from arcloop_cli.up.studio_environment import VERSION
from arcloop_labelstudio.editor.script import TESTED_VERSIONS, userscript
from servers import lacking


def node(*arguments, source=None):
    if not shutil.which("node"):
        lacking("Node is not installed")
    done = subprocess.run(["node", *arguments], input=source, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("path", sorted(Path(__file__).parent.glob("*.test.js")), ids=lambda path: path.name)
def test_in_node(path):
    assert "pass 0" not in node(path)


def test_a_bundle_runs_each_module_once_and_refuses_a_form_that_it_does_not_know(tmp_path):
    (tmp_path / "once.js").write_text('console.log("once");\nexport const one = 1;\n')
    (tmp_path / "two.js").write_text('import { one } from "./once.js";\nexport const two = one + 1;\n')
    imports = 'import {\n  two,\n} from "./two.js";\nimport { one } from "./once.js";\n'
    (tmp_path / "main.js").write_text(f"{imports}export function main(given) {{ console.log(given, one + two); }}\n")
    assert node("-", source=bundle(tmp_path / "main.js", "ñ\u2028")) == "once\nñ\u2028 3\n"
    (tmp_path / "two.js").write_text("export default 2;\n")
    with pytest.raises(ValueError, match=r"two\.js cannot be bundled"):
        bundle(tmp_path / "main.js", None)


def test_the_userscript_is_for_the_one_label_studio_and_up_installs_a_tested_version():
    text = userscript("https://labels.example.org:8443/studio/")
    assert "// @match https://labels.example.org/studio/*\n" in text and text.count("@match") == 1
    node("--check", "-", source=text)
    assert VERSION in TESTED_VERSIONS
