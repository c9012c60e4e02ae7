import shutil
import subprocess
import sys
import zipfile


def test_the_wheel_holds_every_module_and_declaration(root, tmp_path):
    expected = {"datalint/py.typed"}
    for folder, installed in {"datalint": "datalint", "rules": "datalint/rules", "attacks": "datalint/attacks"}.items():
        copy = shutil.copytree(root / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__", ".*"))
        expected |= {f"{installed}/{path.relative_to(copy).as_posix()}" for path in copy.rglob("*") if path.is_file()}
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(root / name, tmp_path)
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=tmp_path, check=True)
    [wheel] = (tmp_path / "dist").iterdir()
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected
