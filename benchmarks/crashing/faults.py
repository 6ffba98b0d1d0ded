"""One command at a time, from one saved state: with a fault at each of its calls, or with ever more room on a disk."""

import copy
import os
import shutil
import subprocess
from contextlib import suppress
from itertools import groupby

from crashing.audit import audit, audit_team
from crashing.processes import Fault

_PAGE = 4096


class Rehearsal:
    """A job that can be done again and again, as if for the first time."""

    def __init__(self, project, kind):
        project.give_work(kind)
        self.project, self.job = project, project.job(kind)
        self._record, self._saved = copy.deepcopy(vars(project.record)), project.folder / "saved"
        self._folders = [project.root, *[project.mate, project.remote] * (kind == "sync")]
        self._saved.mkdir()
        subprocess.run(["cp", "-a", *self._folders, self._saved], check=True)

    def rewind(self):
        for folder in self._folders:
            shutil.rmtree(folder)
            subprocess.run(["cp", "-a", self._saved / folder.name, folder], check=True)
        vars(self.project.record).update(copy.deepcopy(self._record))

    def judge(self, ended, *, may_be_killed=False):
        found = []
        if "Traceback" in ended.stderr or not (ended.code in (0, 1) or (ended.killed and may_be_killed)):
            found.append(f"It ended with {ended.code}: {ended.stderr[-700:]}")
        if self.job.kind == "import" and (again := self.project.do(self.job)).code:
            found.append(f"Importing again said: {again.stderr}")
        return found + (audit(self.project) or (audit_team(self.project) if self.job.kind == "sync" else []))


def inject(project, kind, chosen):
    rehearsal = Rehearsal(project, kind)
    rehearsal.rewind()
    calls = project.do(rehearsal.job).calls
    points = _ends_of_runs(calls) if chosen.thin else range(1, len(calls) + 1)
    trials = [Fault(fault, call) for call in points[: chosen.first] for fault in chosen.faults]
    trials = project.draw.sample(trials, min(chosen.sample, len(trials))) if chosen.sample else trials
    failures, struck = [], 0
    for fault in trials:
        rehearsal.rewind()
        ended = project.do(rehearsal.job, fault)
        struck += len(ended.calls) >= fault.call
        call = "".join(ended.calls[fault.call - 1 : fault.call])
        found = rehearsal.judge(ended, may_be_killed=fault.kind == "crash")
        failures += [f"{kind}, {fault.kind} at call {fault.call} ({call}): {each}" for each in found]
    return {"calls": len(calls), "faults": struck, "failures": failures}


def _ends_of_runs(calls):
    """SQLite writes page after page to one file. This keeps the first and the last of each such run."""
    runs = ([n for n, _ in run] for _, run in groupby(enumerate(calls, 1), lambda pair: pair[1]))
    return sorted({n for run in runs for n in (run[0], run[-1])})


def fill(project, kind, growth):
    """The project is on a small file system. Leave it no page, and then ever more, until the job goes through."""
    rehearsal, filler = Rehearsal(project, kind), project.root.parent / "filler"
    failures, pages, refused, trials = [], 0, 0, 0
    while True:
        trials += 1
        rehearsal.rewind()
        with open(filler, "wb", buffering=0) as file, suppress(OSError):
            while True:
                file.write(bytes(256 * _PAGE))
        size = filler.stat().st_size - pages * _PAGE
        os.truncate(filler, max(size, 0))
        ended = project.do(rehearsal.job)
        filler.unlink()
        refused += not rehearsal.job.is_acknowledged(ended)
        is_untroubled = ended.code == 0 and not ended.stderr and not (project.store / "troubles.log").exists()
        failures += [f"{kind}, {pages} pages free: {each}" for each in rehearsal.judge(ended)]
        if size < 0 or (is_untroubled and pages > 64):
            return {"trials": trials, "refused": refused, "failures": failures}
        pages = max(pages + 1, round(pages * growth))
