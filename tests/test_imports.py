"""Imports stand at the top of a module, unless that would load a slow library for commands that don't need it."""

import ast
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[1]
SLOW = """av charset_normalizer httpx huggingface_hub importlib.metadata langcodes loky num2words numba numpy onnx onnxruntime opencc openpyxl
    pandas parselmouth piper
    pocketsphinx praatio py3langid pyarrow pyloudnorm rapidfuzz ray scipy sklearn soundfile tabulate torch tqdm transformers yaml""".split()
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(path.read_bytes())
    for package in ("harness", "probes", "perturb")
    for path in (ROOT / package).rglob("*.py")
    if path.parent.name != "engines"  # scripts, with environments of their own
}


def imported(node):
    if isinstance(node, ast.ImportFrom):
        return [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    return [alias.name for alias in node.names] if isinstance(node, ast.Import) else []


@cache
def slow_libraries(module):
    """Those that importing the module loads."""
    if module not in MODULES:
        return {library for library in SLOW if f"{module}.".startswith(f"{library}.")}
    return {library for node in MODULES[module].body for name in imported(node) for library in slow_libraries(name)}


def test_only_slow_libraries_are_imported_late():
    needless = [
        f"{module}, line {node.lineno}: {names[0]}"
        for module, tree in MODULES.items()
        for node in ast.walk(tree)
        if module != "perturb.cli.app"  # it loads only the command that is run
        and (names := imported(node))
        and node not in tree.body
        and set().union(*map(slow_libraries, names)) <= slow_libraries(module)
    ]
    assert not needless, "\n".join(needless)
