import ast
import subprocess
import sys
from collections import defaultdict
from functools import cache
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = {"validity", "conversions", "mvp", "reports"}


LAYERS = [
    {"__main__"},
    {"cli"},
    {"auditing", "training", "literature", "planning"},
    {"evidence"},
    {"predictors"},
    {"models"},
    {"readers"},
    {"stats"},
]
"""The folders of `validity`, from the top. Its small top-level modules lie below them all."""


def running(node):
    """Every node, inside functions too, but for those that only a type checker reads."""
    yield node
    is_for_types = isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")
    for child in node.orelse if is_for_types else ast.iter_child_nodes(node):
        yield from running(child)


def imports_of(file, root=ROOT):
    for node in running(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), ".".join(file.relative_to(root).parts[:-1]))
            for name in (f"{module}.{alias.name}" for alias in node.names):
                yield name if name in modules(root) else module


@cache
def modules(root):
    files = (file for package in PACKAGES for file in (root / package).rglob("*.py"))
    return {".".join(file.relative_to(root).with_suffix("").parts).removesuffix(".__init__"): file for file in files}


@cache
def import_graph(root):
    return {name: set(imports_of(file, root)) & modules(root).keys() for name, file in modules(root).items()}


def cycle_in(root):
    try:
        TopologicalSorter(import_graph(root)).prepare()
    except CycleError as error:
        return set(error.args[1])
    return set()


def upward_imports(root):
    def depth(module):
        folder = [*module.split("."), "__main__"][1]  # The package itself hands out names from every folder.
        return next((place for place, layer in enumerate(LAYERS) if folder in layer), len(LAYERS))

    pairs = ((user, used) for user, imported in import_graph(root).items() for used in imported)
    inside = (pair for pair in pairs if all(name.startswith("validity") for name in pair))
    return {(user, used) for user, used in inside if depth(used) < depth(user)}


def test_imports_run_down_the_folders():
    assert {file.parent.name for file in ROOT.glob("validity/*/__init__.py")} == set().union(*LAYERS[1:])
    assert upward_imports(ROOT) == set()


def test_no_modules_import_each_other_in_a_circle():
    assert cycle_in(ROOT) == set()


@pytest.mark.parametrize(
    ("planted", "is_found"),
    [
        ("import validity.cli.top", True),
        ("def late():\n    from validity.cli import top", True),
        ("from ..cli.top import name", True),
        ("if TYPE_CHECKING:\n    from validity.cli import top", False),
    ],
)
def test_a_planted_cycle_is_found(planted, is_found, tmp_path):
    for name, code in {"cli/top": "from validity.stats import low", "stats/low": planted}.items():
        file = tmp_path / f"validity/{name}.py"
        file.parent.mkdir(parents=True)
        file.write_text(code)
    pair = ("validity.stats.low", "validity.cli.top")
    assert (cycle_in(tmp_path), upward_imports(tmp_path)) == ((set(pair), {pair}) if is_found else (set(), set()))


def test_no_two_classes_share_a_name():
    homes = defaultdict(list)
    for name, file in modules(ROOT).items():
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(name)
    assert {name: found for name, found in homes.items() if len(found) > 1} == {}


def roots_imported_by(package):
    files = list((ROOT / package).rglob("*.py"))
    assert files
    return {name.partition(".")[0] for file in files for name in imports_of(file)}


@pytest.mark.parametrize("package", ["conversions", "mvp", "reports"])
def test_leaf_packages_import_none_of_the_others(package):
    assert roots_imported_by(package) & PACKAGES <= {package}


def test_conversions_needs_only_numpy_and_scipy():
    assert roots_imported_by("conversions") - sys.stdlib_module_names <= {"conversions", "numpy", "scipy"}


def test_only_modules_that_need_torch_import_the_detector():
    without_torch = {
        f"mvp.{name}"
        for name in (
            "config",
            "corpora",
            "counts",
            "ngrams",
            "people",
            "ridge",
            "tokens",
            "pool",
            "rates",
            "steadying",
            "views",
            "baselines.lexicon",
        )
    }
    users = {
        file.relative_to(ROOT).as_posix()
        for file in (ROOT / "validity").rglob("*.py")
        if any(name.partition(".")[0] == "mvp" and name not in without_torch for name in imports_of(file))
    }
    assert users <= {
        f"validity/{name}.py" for name in ("models/mvp", "models/baselines/neural", "predictors/huggingface")
    }


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("convert --metric accuracy --majority 0.77 --value 0.8", {"torch", "pandas", "matplotlib"}),
        ("audit {data}/bfi_predictions.csv --truth {data}/bfi_truth.csv --out {out}", {"torch", "mvp.model"}),
    ],
)
def test_commands_load_only_what_they_need(command, unwanted, tmp_path):
    words = [word.format(data=ROOT / "tests/reference", out=tmp_path) for word in command.split()]
    script = "import sys; from validity.cli import main; assert main(sys.argv[1:]) == 0; print(*sys.modules)"
    result = subprocess.run([sys.executable, "-c", script, *words], capture_output=True, text=True, check=True)
    assert not unwanted & set(result.stdout.splitlines()[-1].split())
