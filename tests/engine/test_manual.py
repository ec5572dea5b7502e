"""The manual's links lead somewhere, and it names every page, option and notice."""

import re
from pathlib import Path

import pytest

from engine.cli import run

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = sorted(DOCS.glob("*.md"))


def prose(page: Path) -> str:
    return re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))


def links(page: Path) -> list[tuple[Path, str]]:
    """The file and the anchor of each link within the project."""
    targets = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [(page.parent / name if name else page, anchor) for name, anchor in targets]


def anchors(page: Path) -> list[str]:
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", [*ROOT.glob("*.md"), *PAGES], ids=lambda page: page.name)
def test_links_resolve(page):
    broken = [
        f"{target.name}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchors(target).count(anchor) != 1)
    ]
    assert broken == []


@pytest.mark.parametrize("contents", [ROOT / "README.md", DOCS / "index.md"], ids=lambda page: page.name)
def test_every_page_is_listed(contents):
    assert set(PAGES) - {target for target, anchor in links(contents) if not anchor} <= {contents}


@pytest.mark.parametrize("command", ["fit", "distribution", "inspect"])
def test_every_option_is_documented(command, capsys):
    with pytest.raises(SystemExit):
        run([command, "--help"])
    options = set(re.findall(r"(?m)^  (--[\w-]+)", capsys.readouterr().out))
    assert options and options <= set(re.findall(r"--[\w-]+", (DOCS / "command-line.md").read_text("utf-8")))


def test_every_notice_is_documented():
    sources = (path for package in ("engine", "gui") for path in (ROOT / package).rglob("*.py"))
    codes = {code for path in sources for code in re.findall(r'Notice\(\s*"(.+?)"', path.read_text("utf-8"))}
    assert codes and codes <= set(re.findall(r"`(.+?)`", prose(DOCS / "notices.md")))
