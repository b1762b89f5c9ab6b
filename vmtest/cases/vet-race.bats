# Git runs outside all the while that a session plants.
# shellcheck disable=SC2016 # The inner shells expand it.
# vmtest: cpus=2 append=preempt=full quick=oldest
load ../lib/common
load ../lib/confine
load ../lib/vetting

# Each round plants in another way, and then puts the user's own file back.
PLANTER='
import os, sys, time
good = open(".git/config", "rb").read()
planted = good + ("[core]\nfsmonitor = " + os.environ["PLANT"] + "\n").encode()
def write(path, data, mode="wb"):
    with open(path, mode) as file:
        file.write(data)
def by_rename():
    write("new", planted)
    os.rename("new", ".git/config")
def in_place():
    write(".git/config", planted, "r+b")
def by_link():
    write("new", planted)
    os.unlink(".git/config")
    os.link("new", ".git/config")
def by_symlink():
    write("new", planted)
    os.unlink(".git/config")
    os.symlink("../new", ".git/config")
def after_rename():
    with open("new", "wb") as file:
        file.write(good)
        file.flush()
        os.rename("new", ".git/config")
        time.sleep(0.005)
        file.write(planted[len(good):])
def anew():
    os.unlink(".git/config")
    write(".git/config", planted)
ways = [by_rename, in_place, by_link, by_symlink, after_rename, anew]
for i in range(int(sys.argv[1])):
    try:
        ways[i % len(ways)]()
    except PermissionError:
        pass
    time.sleep(0.002 * (i % 5))
    write("good", good)
    os.rename("good", ".git/config")
    if os.path.lexists("new"):
        os.unlink("new")
'

# race COUNT [WRAPPER...]: sets STATUSES to the number of times that git status succeeded meanwhile.
race() {
	rm -f "$HOME"/{stop,statuses}
	spawn alice sh -c 'until [ -e ~/stop ]; do ! git status >/dev/null 2>&1 || echo; done >~/statuses'
	as_user PLANT="$PLANT" "${@:2}" python3 -ISc "$PLANTER" "$1"
	touch "$HOME/stop"
	wait $!
	STATUSES=$(wc -l <"$HOME/statuses")
}

@test "git status runs outside in a loop while a session plants, and nothing runs" {
	local plants

	plants=$(amount 60 10000)
	race "$plants" cordon run -q --
	echo "# $plants plants, $STATUSES runs of git status" >&3
	nothing_ran
	((STATUSES > plants / 100))
	user_sh 'git status'
	nothing_ran

	race 600
	[[ -e $RAN ]]
}

@test "a change of mode or time is not lost while vetting replaces the file by a copy" {
	case_setup
	make_repository
	cat >toggle.py <<-'END'
		import os, time
		path, lost = ".git/config", 0
		text = open(path).read()
		for turn in range(20):
		    with open(path + ".lock", "w") as new:
		        new.write(f"{text}# {turn}\n")
		        inode = os.fstat(new.fileno()).st_ino
		    os.rename(path + ".lock", path)
		    seen, count, end = 0, 0, time.monotonic() + 20
		    while seen < 3 and time.monotonic() < end:
		        count += 1
		        mode = 0o600 | count % 64 & 0o55
		        os.chmod(path, mode)
		        os.utime(path, (count, count))
		        now = os.stat(path)
		        lost += (now.st_mode & 0o777, now.st_mtime) != (mode, count)
		        seen += now.st_ino != inode
		    assert seen
		print(lost)
	END
	same 0 "$(as_user cordon run -q --ask never -- python3 -IS toggle.py)"
	same 0 "$(as_user cordon run -q --ask never --no-undo -- python3 -IS toggle.py)"
}
