import json
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.native
def test_asv_can_import_every_module_with_what_it_installs(run_python):
    installed = json.loads((ROOT / "asv.conf.json").read_text())["matrix"]["req"]
    printed = run_python(f"""
        import importlib, importlib.metadata, pkgutil, sys
        for name, owners in importlib.metadata.packages_distributions().items():
            if not set(owners) & set({list(installed)}):
                sys.modules.setdefault(name, None)
        sys.path.insert(0, {str(ROOT)!r})
        for module in pkgutil.iter_modules([{str(ROOT / "benchmarks")!r}], "benchmarks."):
            print(importlib.import_module(module.name).__name__)
    """)
    assert "benchmarks.suite" in printed
