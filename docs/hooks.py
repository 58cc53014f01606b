"""MkDocs serves only this folder, so bring in the README, the changelog and the examples."""

from pathlib import Path

from mkdocs.structure.files import File

ROOT = Path(__file__).parent.parent
PAGES = {"index.md": "README.md", "changelog.md": "CHANGELOG.md", "LICENSE": "LICENSE"}
LINKS = {"](docs/": "](", "](../examples/": "](examples/", "](CHANGELOG.md": "](changelog.md"}


def on_files(files, config):
    examples = (f"examples/{path.name}" for path in (ROOT / "examples").glob("*.*"))
    for uri, source in (PAGES | {name: name for name in examples}).items():
        files.append(File.generated(config, uri, abs_src_path=str(ROOT / source)))
    return files


def on_page_markdown(markdown, **_):
    for link, served in LINKS.items():
        markdown = markdown.replace(link, served)
    return markdown
