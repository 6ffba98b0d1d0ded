"""Many writers and a daemon at work in one store, killed at random."""

import os
import statistics
from collections import Counter

from crashing.audit import audit, audit_team
from crashing.processes import Fault
from crashing.project import Job

_MIX = {"remember": 5, "hook": 6, "edit": 2, "commit": 1, "import": 1, "sync": 2, "hygiene": 2, "purge": 2}
_MIX |= {"rebuild": 0.5, "teammate": 1}
_DOOMED = 0.8
_PLUMBING = ("store/sqlite", "git/command", "core/", "text/")


class Tally:
    def __init__(self):
        self.kills, self.places, self.calls, self.counts = Counter(), Counter(), Counter(), Counter()
        self.failures, self.at_once = [], []
        self.usual = {"daemon": (0.25, 150)}  # The CPU time and the calls of each kind's last whole run.

    def to_json(self):
        tables = {"killed": self.kills, "landed_in": self.places, "landed_at": self.calls}
        ranked = {name: dict(table.most_common()) for name, table in tables.items()}
        totals = {"kills": self.kills.total(), "median_running": statistics.median(self.at_once)}
        return {**totals, **self.counts, **ranked, "failures": self.failures}


def kill_round(project, tally, kills, writers):
    draw, running, goal = project.draw, {}, tally.kills.total() + kills
    while running or tally.kills.total() < goal:
        kinds = [job.kind for job, *_ in running.values()]
        has_ended = running and os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT | os.WNOHANG)
        if tally.kills.total() < goal and len(running) <= writers and not has_ended:
            kind = draw.choices([*_MIX], [*_MIX.values()])[0] if "daemon" in kinds else "daemon"
            job = Job(kind, ["daemon"]) if kind == "daemon" else project.job(kind)
            fault = _doom(draw, tally, job.kind)
            process = project.start(job, fault, with_daemon=kind == "daemon" or draw.random() < 0.5)
            running[process.pid] = job, process, fault
            continue
        if kinds == ["daemon"]:
            project.run("daemon", "stop")
        job, process, fault = running.pop(os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT).si_pid)
        tally.at_once.append(len(running) + 1)
        _count(tally, job, fault, project.settle(job, process.wait()))
    tally.failures += audit(project) or audit_team(project)
    tally.counts.update(acknowledged=len(project.record.kept), purges=len(project.record.purged))


def _doom(draw, tally, kind):
    """By the clock, most kills would find a writer waiting for the lock. So go by its CPU time, or by its calls."""
    if kind not in tally.usual or kind == "teammate" or (kind != "daemon" and draw.random() > _DOOMED):
        return None
    (seconds, calls), with_children = tally.usual[kind], draw.random() < 0.5
    if draw.random() < 0.5:
        return Fault(call=draw.randint(1, max(calls, 1)), with_children=with_children)
    return Fault(cpu_seconds=draw.uniform(0.1, 1) * seconds, with_children=with_children)


def _count(tally, job, fault, ended):
    if ended.killed:
        tally.kills[job.kind] += 1
        ours = [name for name in ended.stack if not name.startswith(_PLUMBING)] or ["elsewhere"]
        is_starting = all(name in ("__main__", "cli/app", "cli/commands") for name in ours)
        tally.places["start-up" if is_starting else "/".join(ours[0].split("/")[:2])] += 1
        tally.calls[ended.calls[fault.call - 1].split()[0] if fault.call else "a moment of CPU time"] += 1
    elif ended.code or "Traceback" in ended.stderr:
        tally.failures.append(f"{job.kind} ended with {ended.code}: {ended.stderr[-1500:]}")
    elif not job.is_acknowledged(ended):
        tally.counts["hooks_out_of_time"] += 1
    elif job.kind != "daemon":
        tally.usual[job.kind] = ended.cpu_seconds, len(ended.calls)
