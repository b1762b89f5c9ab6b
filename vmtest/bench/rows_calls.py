"""What single system calls cost."""
from formulas import Formula, Row, added, fixed, ratio, raw

ADDED = "instructions added"


def beside_plain(name: str, figure: str, limit: float, goal: float) -> Row:
    return Row(name, "× plain", ratio(added(figure), added("open.cordon")),
               fixed(limit), fixed(goal))


def beyond(one: str, other: str) -> Formula:
    return lambda figures: figures[one] - figures[other]


def call(name: str, figure: str) -> list[Row]:
    landlock, apparmor = added(figure + ".landlock"), added(figure + ".apparmor")
    return [Row(f"{name}, bare", "instructions", raw(figure + ".bare")),
            Row("… under Landlock", ADDED, landlock),
            Row("… under AppArmor", ADDED, apparmor),
            Row("… under Cordon", ADDED, added(figure + ".cordon"), apparmor, apparmor),
            Row("… against a bare run as deep in cgroups", ADDED,
                beyond(figure + ".cordon", figure + ".login"), apparmor, apparmor),
            Row("… with `--no-undo`", ADDED, added(figure + ".unkept"), apparmor, apparmor),
            Row("… outside any session", ADDED, added(figure + ".outside"))]


ROWS = [
    Row("`open`+`close`, bare", "instructions", raw("open.bare")),
    Row("… under Landlock", ADDED, added("open.landlock")),
    Row("… under AppArmor", ADDED, added("open.apparmor")),
    Row("… under bubblewrap", ADDED, added("open.bubblewrap")),
    Row("… under Cordon (plain)", ADDED, added("open.cordon"), added("open.landlock"), fixed(850)),
    Row("… while others are renamed", ADDED, added("renaming.cordon"),
        added("renaming.apparmor"), added("renaming.apparmor", 0.6)),
    Row("… with a cold cache", ADDED, added("cold.cordon"), added("cold.apparmor"), fixed(1500)),
    Row("… if its directory's parent is new too", ADDED, added("unseen.cordon")),
    Row("… with a rule for `**/*.pem`", ADDED, added("open.ending"),
        fixed(1300), added("open.cordon")),
    Row("… outside any session", ADDED, added("open.outside"), fixed(335), fixed(250)),
    beside_plain("… with 10,000 rules", "open.rules", 1.1, 1),
    beside_plain("… with 1,000 sessions", "open.crowd", 1.1, 1),
    beside_plain("… under five layers", "open.layers", 1.5, 1.2),
    Row("Two CPUs that open files, bare", "× one CPU", ratio(raw("two.bare"), raw("one.bare"))),
    Row("… under Cordon", "× one CPU", ratio(raw("two.cordon"), raw("one.cordon"))),
    Row("… their opens a second", "× bare", ratio(raw("two.cordon"), raw("two.bare"))),
    *call("Creating a file", "create"),
    *call("`link`", "link"),
    *call("`rename`", "rename"),
    *call("`unlink`", "unlink"),
    *call("Running a program", "exec"),
    *call("`connect`", "connect"),
    Row("A refused `open`, under Landlock", "instructions", raw("refused.landlock")),
    Row("… under AppArmor", "instructions", raw("refused.apparmor")),
    Row("… under Cordon", "instructions", raw("refused.cordon"),
        raw("refused.apparmor"), raw("refused.apparmor")),
]
