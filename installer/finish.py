"""The installer's last step, run by the installed Python: add the wheels and the menu entry."""

import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

PREFIX = Path(sys.prefix)
NOTICES = "THIRD-PARTY-NOTICES.txt"
# Packages that the user has installed for another Python of this version must not replace ours.
ISOLATION = """import site, sys
sys.path[:] = [entry for entry in sys.path if not entry.startswith(site.getusersitepackages())]
"""
# Open CASCADE's wheel looks for these only beside itself and in the system, which may lack them.
CAD_NEEDS = ("libGL.so.1", "libX11.so.6", "libexpat.so.1", "libz.so.1")
MENU_ENTRY = "from shapesearch_gui.gui import menu_entry; menu_entry.add()"
# Compiling the readers and the rasteriser now spares the first run its longest wait.
COMPILING = """from shapesearch_gui.descriptors.weights.sets import open_weights
from shapesearch_gui.library.file_tasks import describe, identify, sample
describe(identify(sample()), list(open_weights().descriptors.values()), "auto")
"""


def main() -> None:
    archive = PREFIX / "wheels.zip"
    with tempfile.TemporaryDirectory(dir=PREFIX) as folder:
        shutil.unpack_archive(archive, folder)
        Path(folder, NOTICES).replace(PREFIX / NOTICES)
        pip = [sys.executable, "-I", "-m", "pip", "--isolated", "--quiet", "--no-cache-dir"]
        wheels = sorted(Path(folder).glob("*.whl"))
        subprocess.run([*pip, "install", "--no-index", "--no-deps", *wheels], check=True)
    packages = Path(sysconfig.get_path("purelib"))
    (packages / "sitecustomize.py").write_text(ISOLATION)
    if sys.platform == "linux":
        for name in CAD_NEEDS:
            (packages / "cadquery_ocp_novtk.libs" / name).symlink_to(PREFIX / "lib" / name)
    for program in (COMPILING, MENU_ENTRY):
        subprocess.run([sys.executable, "-I", "-c", program], check=True)
    for used in (archive, Path(__file__)):
        used.unlink()


if __name__ == "__main__":
    main()
