"""Where one run keeps its samples, and how thorough it is."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

YOGCFG = Path(sys.executable).with_name("yogcfg")


@dataclass(frozen=True)
class Setting:
    work: Path
    quick: bool

    def rounds(self, full: int) -> int:
        """Always odd, so that the median is a cost that was seen."""
        return full // 4 | 1 if self.quick else full

    def size(self, full: int) -> int:
        """For the samples that take minutes to build or to run."""
        return full // 10 if self.quick else full

    def sample(self, kind: str, size: int) -> Path:
        folder = self.work / f"{kind}-{size}"
        if not folder.exists():
            builder, partial = Path(__file__).with_name("samples.py"), self.work / "partial"
            shutil.rmtree(partial, ignore_errors=True)
            subprocess.run([sys.executable, builder, kind, partial, str(size)], check=True)
            partial.rename(folder)
        return folder

    def copy(self, source: Path, name: str) -> Path:
        """A sample that may be written to."""
        target = self.work / name
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(source, target)
        os.sync()
        return target
