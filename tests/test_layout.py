"""A package imports only from the rows above its own."""

import ast
from pathlib import Path

import pytest

import edgestt

ROWS = [
    ["errors"],
    ["system"],
    ["text", "core"],
    ["results", "audio", "features", "tflite"],
    ["network"],
    ["lm"],
    ["delegates"],
    ["families"],
    ["decoding", "placement"],
    ["speakers", "editing"],
    ["pipeline", "output"],
    ["__init__"],
    ["evaluate"],
    ["live", "home", "compat"],
    ["server"],
    ["cli"],
    ["__main__"],
]
ROW_OF = {name: number for number, names in enumerate(ROWS) for name in names}
PACKAGE = Path(edgestt.__file__).parent


def imported_names(path):
    """Those inside functions too."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def imported_parts(path):
    for top, part, *_ in (f"{name}.".split(".") for name in imported_names(path)):
        if top == "edgestt":
            yield part if part in ROW_OF else "__init__"


PARTS = {path.relative_to(PACKAGE).parts[0] for path in PACKAGE.rglob("*.py")} - {"boards", "models"}


@pytest.mark.parametrize("part", sorted(PARTS))
def test_imports_go_upward(part):
    name = part.removesuffix(".py")
    for path in [PACKAGE / part] if part.endswith(".py") else (PACKAGE / part).rglob("*.py"):
        assert [each for each in imported_parts(path) if each != name and ROW_OF[each] >= ROW_OF[name]] == [], path


def test_no_assert_in_the_pipeline_stands_in_for_a_type():
    for path in (PACKAGE / "pipeline").glob("*.py"):
        assert not any(isinstance(node, ast.Assert) for node in ast.walk(ast.parse(path.read_text()))), path
