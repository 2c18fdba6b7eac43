"""Outside tools, and the folder that keeps what they are slow to make."""

import hashlib
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
REPOSITORY = HERE.parents[1]
CACHE = REPOSITORY / "target/soft-roce"


def tool(*command: str | Path, **options: Any) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, f"{command[0]} failed:\n{done.stdout}{done.stderr}"
    return done.stdout


@contextmanager
def is_current(folder: Path, *inputs: str) -> Iterator[bool]:
    """Says whether the folder was made from these inputs. After the block it counts as such."""
    stamp, digest = folder / "inputs", hashlib.sha256(repr(inputs).encode()).hexdigest()
    current = stamp.exists() and stamp.read_text() == digest
    stamp.unlink(missing_ok=True)
    yield current
    stamp.write_text(digest)
