import sys

from ml.runtime.imports import put_off


def test_a_module_that_is_put_off_loads_when_it_is_used(tmp_path, monkeypatch):
    (tmp_path / "heavy.py").write_text(
        "from pathlib import Path\nPath(__file__).with_name('loaded').touch()\nVALUE = 7"
    )
    monkeypatch.syspath_prepend(tmp_path)
    with put_off("heavy"):
        import heavy
    assert "heavy" not in sys.modules and not (tmp_path / "loaded").exists()
    assert heavy.VALUE == 7
    assert sys.modules.pop("heavy").VALUE == 7
