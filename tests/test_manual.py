"""The manual agrees with itself and with the program."""

import ast
import re
import shlex
from urllib.parse import unquote

import pytest
import typer
from markdown_it import MarkdownIt

from arcloop_cli.main import app
from samples import ROOT

PAGES = [
    ROOT / "README.md",
    *sorted(ROOT.glob("docs/*.md")),
    *sorted(ROOT.glob("core/arcloop/domains/*/starters/*/README.md")),
]
COMMANDS = typer.main.get_command(app).commands
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def inline(page):
    return [child for block in blocks(page) for child in block.children or ()]


def anchors(page):
    """As GitHub makes them from headings."""
    tokens = blocks(page)
    titles = [tokens[n + 1].content for n, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def local_links(page):
    targets = [token.attrs.get("href") or token.attrs.get("src") for token in inline(page)]
    for target in targets:
        if target and not re.match(r"\w+:", target):
            path, _, anchor = unquote(target).partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


@each_page
def test_every_link_and_anchor_holds(page):
    broken = [
        f"{target.name}#{anchor}"
        for target, anchor in local_links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page_and_some_page_shows_every_picture():
    assert set(ROOT.glob("docs/*.md")) - {target for target, _ in local_links(ROOT / "README.md")} == set()
    assert set(ROOT.glob("docs/images/*")) - {target for page in PAGES for target, _ in local_links(page)} == set()


@each_page
def test_every_command_shown_exists_with_its_flags(page):
    code = [token.content for token in blocks(page) + inline(page) if token.type in ("fence", "code_inline")]
    for text in code:
        for line in re.findall(r"(?:^|[ /])arcloop ([a-z][^\n|;&]*)", text.replace("\\\n", ""), re.MULTILINE):
            name, *words = shlex.split(line, comments=True)
            flags = {flag for p in COMMANDS[name].params for flag in p.opts + p.secondary_opts} | {"--help"}
            assert {word for word in words if word.startswith("--")} <= flags, line


def test_every_command_is_run_by_some_test():
    """A command is run if its name is the first string given to some `cli`, `run`, `json` or `arcloop`."""
    run = set()
    for path in ROOT.glob("tests/**/*.py"):
        for call in ast.walk(ast.parse(path.read_text())):
            if isinstance(call, ast.Call) and re.fullmatch(r"(\w+\.)?(cli|run|json|arcloop)", ast.unparse(call.func)):
                words = [argument.value for argument in call.args if isinstance(argument, ast.Constant)]
                run.update(words[:1] if "--help" not in words else ())
    assert set(COMMANDS) - run == set()
