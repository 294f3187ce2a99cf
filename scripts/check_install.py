"""Install fairens in a clean environment, and use it away from the checkout.

    python scripts/check_install.py [REQUIREMENT]

With no argument a wheel is built. A git URL tries that way in: git+file:///path/to/checkout
"""

import os
import shlex
import subprocess
import sys
import venv
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).parents[1]
ROLES = "compas.csv --label two_year_recid --positive 0 --group sex"
COMMANDS = [
    "run crime",
    "readings compas_readings",
    "verify",
    "list",
    "export compas --out compas.csv",
    f"compare {ROLES} --splits 2",
    f"fit {ROLES} --out model.fairens",
    f"alternatives {ROLES} --method logistic",
    "describe model.fairens",
    "predict model.fairens compas.csv --explain --out decided.xlsx",
    "predict model.fairens compas.csv --out decided.csv",
    f"audit {ROLES.replace('compas', 'decided')} --prediction prediction --out results",
]


def call(*words: object, cwd: Path) -> None:
    print("$", *words, flush=True)
    subprocess.run(list(map(str, words)), cwd=cwd, check=True, stdout=subprocess.DEVNULL)


with TemporaryDirectory() as name:
    folder = Path(name)
    if not (wanted := sys.argv[1:]):
        call(sys.executable, "-m", "pip", "wheel", "--no-deps", "--quiet", ROOT, cwd=folder)
        wanted = list(map(str, folder.glob("*.whl")))
    venv.create(folder / "env", with_pip=True)
    programs = folder / "env" / ("Scripts" if os.name == "nt" else "bin")
    pins = ["--constraint", ROOT / "constraints.txt"]
    call(programs / "pip", "install", "--quiet", *pins, *wanted, cwd=folder)
    for command in COMMANDS:
        call(programs / "fairens", *shlex.split(command), cwd=folder)
print("The installed package works.")
