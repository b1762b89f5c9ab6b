"""Usage: report.py LOG JSON

Turns the figures that vmtest/bench/guest printed into a table and JSON. It prints both, and also
writes the JSON to a file. A figure that misses its limit is marked, and is no error.
"""
import json
import re
import sys
from dataclasses import dataclass
from typing import Callable, Optional

Figures = dict[str, int]
Formula = Callable[[Figures], float]
MILLION = 1e6


@dataclass
class Row:
    name: str
    unit: str
    value: Formula
    limit: Optional[Formula] = None
    goal: Optional[Formula] = None


def raw(name: str, per: float = 1) -> Formula:
    return lambda figures: figures[name] / per


def fixed(number: float) -> Formula:
    return lambda figures: number


def added(name: str, times: float = 1) -> Formula:
    bare = name.split(".")[0] + ".bare"
    return lambda figures: times * (figures[name] - figures[bare])


def ratio(one: Formula, other: Formula) -> Formula:
    return lambda figures: one(figures) / other(figures)


def percent(work: str) -> Formula:
    return ratio(added(work + ".cordon", 100), raw(work + ".bare"))


def plain_limit(figures: Figures) -> float:
    """Landlock's cost is a limit from Linux 6.12 on."""
    limit = added("open.apparmor", 0.6)(figures)
    return min(limit, added("open.landlock")(figures)) if figures["series"] >= 6012 else limit


def beside_plain(name: str, figure: str, limit: float, goal: float) -> Row:
    return Row(name, "× plain", ratio(added(figure), added("open.cordon")),
               fixed(limit), fixed(goal))


def work(name: str, figure: str, limit: float, goal: float) -> Row:
    return Row(name, "% added", percent(figure), fixed(limit), fixed(goal))


def slower(name: str, figure: str, limit: float, goal: float) -> Row:
    return Row(f"Elapsed, with undo: {name}", "× bare",
               ratio(raw(figure + ".cordon"), raw(figure + ".bare")), fixed(limit), fixed(goal))


def removal_growth(name: str, suffix: str) -> Row:
    return Row(f"… {name}", "× 2,000 files",
               ratio(raw("removal.20000" + suffix), raw("removal.2000" + suffix)),
               fixed(10), fixed(10))


def growth(name: str, suffix: str) -> Row:
    return Row(f"`check` of 10,000 rules: {name}", "× 1,000 rules",
               ratio(raw("check.10000" + suffix), raw("check.1000" + suffix)), fixed(15), fixed(10))


def loaded(name: str, load: str, baseline: str) -> list[Row]:
    return [Row(f"Elapsed beside {name}: {action}", "× baseline",
                ratio(raw(f"{figure}.{load}.elapsed"), raw(f"{figure}.{baseline}.elapsed")),
                fixed(2), fixed(1.2))
            for action, figure in (("`ps`", "ps"), ("a launch", "start"), ("an ask", "ask"))]


ADDED = "instructions added"
ROWS = [
    Row("`open`+`close`, bare", "instructions", raw("open.bare")),
    Row("… under Landlock", ADDED, added("open.landlock")),
    Row("… under AppArmor", ADDED, added("open.apparmor")),
    Row("… under bubblewrap", ADDED, added("open.bubblewrap")),
    Row("… under Cordon (plain)", ADDED, added("open.cordon"), plain_limit, added("open.landlock")),
    Row("… while others are renamed", ADDED, added("renaming.cordon"),
        added("renaming.apparmor"), added("renaming.apparmor", 0.6)),
    Row("… with a cold cache", ADDED, added("cold.cordon"),
        added("cold.apparmor", 1.5), added("cold.apparmor")),
    Row("… with a rule for `**/*.pem`", ADDED, added("open.ending")),
    Row("… outside any session", ADDED, added("open.outside"), fixed(350), fixed(250)),
    beside_plain("… with 10,000 rules", "open.rules", 1.1, 1),
    beside_plain("… with 1,000 sessions", "open.crowd", 1.1, 1),
    beside_plain("… under five layers", "open.layers", 2, 1.3),
    Row("`/bin/true`, bare", "M instructions", raw("launch.bare", MILLION)),
    Row("… under bubblewrap", "M instructions", raw("launch.bubblewrap", MILLION)),
    Row("… under bubblewrap, with no `/dev`", "M instructions", raw("launch.lean", MILLION)),
    Row("… under Cordon, warm", "M instructions", raw("launch.cordon", MILLION),
        raw("launch.bubblewrap", MILLION / 2.5), raw("launch.bubblewrap", MILLION)),
    Row("… with managed and project files", "M instructions", raw("launch.managed", MILLION)),
    Row("… with nothing cached", "M instructions", raw("launch.first", MILLION)),
    Row("… among 200,000 files", "× none", ratio(raw("launch.large"), raw("launch.empty")),
        fixed(1.05), fixed(1)),
    Row("… when it looks through them", "M instructions", raw("launch.surveying", MILLION)),
    Row("Elapsed: bubblewrap", "ms", raw("launch.bubblewrap.elapsed", MILLION)),
    Row("Elapsed: a warm launch", "ms", raw("launch.cordon.elapsed", MILLION)),
    Row("Elapsed: a first launch", "ms", raw("launch.first.elapsed", MILLION)),
    Row("Elapsed: from an ask to its prompt", "ms", raw("ask.elapsed", MILLION)),
    Row("… in the launcher's terminal", "ms", raw("prompt.elapsed", MILLION), fixed(50), fixed(25)),
    Row("Elapsed: one `git config`", "ms added", added("config.cordon", 1 / MILLION),
        fixed(5), fixed(2)),
    Row("… the first in its session", "ms added", added("first-config.cordon", 1 / MILLION),
        fixed(5), fixed(2)),
    work("`make`", "make", 1, 0.5),
    work("`git status`, 20,000 files", "git", 2, 1),
    work("`tar x`, then `grep -r`", "tar", 8, 4),
    Row("`open`+`close` to write a file that is kept", "× `--no-undo`",
        ratio(raw("rewrite.cordon"), raw("rewrite.without")), fixed(1.05), fixed(1)),
    slower("`sed -i` on 1,000 files", "sed", 2, 1.3),
    slower("`git switch` that changes 1,000", "switch", 2, 1.3),
    slower("`rm -rf` of 20,000", "rm", 4, 1.5),
    removal_growth("its whole launch", ""),
    removal_growth("the saver's memory", ".kib"),
    work("Bulk TCP to an allowed name", "tcp", 3, 1),
    Row("Elapsed, through the relay: a first byte", "ms added", added("connecting.relayed", 1e-3)),
    Row("… on a connection that is kept", "ms added", added("reusing.relayed", 1e-3)),
    Row("… on the one that starts the relay", "ms added", added("starting.relayed", 1e-3)),
    Row("… a download of 8 MiB", "× direct", ratio(raw("bulk.relayed"), raw("bulk.bare")),
        fixed(2), fixed(1.5)),
    Row("A launch with a credential", "M instructions added", added("keyed.relayed", 1 / MILLION)),
    growth("instructions", ""),
    growth("memory", ".kib"),
    Row("Elapsed: `cordond`'s first start", "s", raw("start.elapsed", 1000)),
    Row("Idle `cordond`, workers and maps", "MiB",
        lambda figures: (figures["memory.idle"] - figures["memory.programs"]) / 1024,
        fixed(32), fixed(16)),
    Row("The kernel's copy of the programs", "MiB", raw("memory.programs", 1024)),
    Row("Each further session, in `cordond`", "KiB", raw("memory.session"), fixed(256), fixed(64)),
    Row("… and its waiting `cordon run`", "KiB", raw("memory.launcher")),
    Row("Wake-ups in ten idle minutes", "times", raw("wakeups.idle"), fixed(0), fixed(0)),
    *loaded("a flood of refusals", "flood", "busy"),
    *loaded("changing mounts", "churn", "unseen"),
    Row("Denials logged without loss", "a second", raw("denials.rate")),
]


def series(kernel: str) -> int:
    """6012 for Linux 6.12."""
    major, minor = kernel.split(".")
    return int(major) * 1000 + int(minor)


def read_figures(path: str) -> dict[str, Figures]:
    kernels: dict[str, Figures] = {}
    with open(path, encoding="utf-8", errors="replace") as log:
        for kernel, name, number in re.findall(r"figure (\S+) (\S+) (\d+)", log.read()):
            kernels.setdefault(kernel, {"series": series(kernel)})[name] = int(number)
    return dict(sorted(kernels.items(), key=lambda item: item[1]["series"]))


def evaluate(row: Row, figures: Figures) -> Optional[dict[str, float]]:
    """None if the run left that part out."""
    formulas = {"value": row.value, "limit": row.limit, "goal": row.goal}
    try:
        return {key: round(formula(figures), 2) for key, formula in formulas.items() if formula}
    except KeyError:
        return None


def show(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"


def cells(result: Optional[dict[str, float]]) -> list[str]:
    if result is None:
        return ["", ""]
    if "limit" not in result:
        return [show(result["value"]), ""]
    verdict = ("goal met" if result["value"] <= result["goal"] else
               "met" if result["value"] <= result["limit"] else "MISSED")
    return [show(result["value"]), f"{show(result['limit'])}, {show(result['goal'])}: {verdict}"]


def main(log: str, destination: str) -> None:
    kernels = read_figures(log)
    if not kernels:
        sys.exit(f"{log} has no figures")
    table = [["Measure", "Unit"] + [cell for name in kernels for cell in (name, "Limit, goal")]]
    rows = []
    for row in ROWS:
        results = {name: evaluate(row, figures) for name, figures in kernels.items()}
        if any(results.values()):
            rows.append({"measure": row.name, "unit": row.unit, "kernels": results})
            table.append([row.name, row.unit] + [cell for result in results.values()
                                                 for cell in cells(result)])

    widths = [max(map(len, column)) for column in zip(*table)]
    table.insert(1, ["-" * width for width in widths])
    for line in table:
        print("| " + " | ".join(map(str.ljust, line, widths)) + " |")
    text = json.dumps({"v": 1, "rows": rows, "figures": kernels})
    print("\n" + text)
    with open(destination, "w", encoding="utf-8") as out:
        out.write(text + "\n")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2])
