#!/usr/bin/env bats
# Changing a running session with grant, revoke and mode; nested sessions; and show.
# shellcheck disable=SC2016,SC2088 # The session's shell and cordon expand what is in single quotes.
# vmtest: quick=newest sanitized
load ../lib/common
load ../lib/files

# The options of a session like live_start's.
BARE=(-p none --allow-exec /usr)

# start NAME CMD...: as live_start, behind any command. Its standard error goes to ~/NAME.err.
# shellcheck disable=SC2004,SC2034 # The arrays are associative, and live reads them.
start() {
	local name=$1 in out

	mkfifo "$SCRATCH/$name".{in,out}
	as_user "${@:2}" probe --stdin <"$SCRATCH/$name.in" >"$SCRATCH/$name.out" 2>"$HOME/$name.err" 3>&- &
	LIVE_PID[$name]=$!
	exec {in}>"$SCRATCH/$name.in" {out}<"$SCRATCH/$name.out"
	LIVE_IN[$name]=$in LIVE_OUT[$name]=$out
	live "$name" OK stat / || { cat "$HOME/$name.err" && false; }
}

# finish NAME: ends the probe's input, and waits for its launcher.
finish() {
	local in=${LIVE_IN[$1]}

	exec {in}>&-
	wait "${LIVE_PID[$1]}"
	unset "LIVE_IN[$1]" "LIVE_PID[$1]"
}

# gives NAME "OP PATH RESULT"...: whether each call in that session has its result.
gives() {
	local row op path result

	for row in "${@:2}"; do
		read -r op path result <<<"$row"
		live "$1" "$result" "$op" "$path" || return
	done
}

# paste_remedy ARG...: runs the remedy that `cordon why ARG...` prints.
paste_remedy() {
	local answer

	answer=$(as_user cordon why "$@") && return 1
	answer=${answer#*$'\nremedy  '}
	as_user sh -c "${answer%%$'\n'*}"
}

# logged SESSION TEXT...: whether the text log has these, in this order.
logged() {
	local log rest text

	log=$(as_user cordon log --session "$1") rest=$log
	for text in "${@:2}"; do
		[[ $rest == *"$text"* ]] || { echo "no '$text' in: $log" && return 1; }
		rest=${rest#*"$text"}
	done
}

@test "a grant opens its target at once, a revocation closes it, and show and the log tell" {
	make_tree .env mine
	as_user mkdir ../out ../other
	start s cordon run -q --name s --deny-read mine --keep-fd 8 -- 8</dev/null
	gives s 'open-read .env EACCES' 'create ../out/a EACCES'

	run -0 as_user cordon grant s write '~/out'
	[[ $output == "granted write $HOME/out in session "*/s ]]
	paste_remedy --session s read .env
	gives s 'open-read .env OK' 'create ../out/a OK' 'create ../other/a EACCES' 'open-write .env OK'

	run -1 as_user cordon grant s write '~/out/a'
	[[ $output == *"would change nothing"*"already allowed by 'write.grant: $HOME/out'"* ]]
	run -1 as_user cordon grant s read mine
	[[ $output == *"would change nothing"*"'read.deny: mine' (command line)"* ]]
	run -1 as_user cordon grant s exec env
	[[ $output == *"not looked up in PATH"*"fix: write /usr/bin/env, "* ]]
	run -1 as_user cordon revoke s write '~/out/a'
	[[ $output == *"no grant within"*"fix: cordon revoke "*" write $HOME/out" ]]

	# Root's "~" is the home of the session's user.
	serve "$HOME/served" unix-stream "$HOME/docker.sock"
	gives s 'unix-stream ../docker.sock EACCES'
	run -0 as root cordon grant s connect 'unix:~/docker.sock'
	[[ $output == *"warning: unix:$HOME/docker.sock: opens a container engine"* ]]
	gives s 'unix-stream ../docker.sock OK'
	stop_servers

	run -0 as_user cordon show s
	[[ $output == *$'\nmode       normal\nask        auto, for at most 60 s\n'* ]]
	[[ $output == *$'\nlayer      own: '*" rules from workspace-write.yaml, command line, grant"$'\n'* ]]
	[[ $output == *$'\ngrant      write '"$HOME/out (grant, "*$'\ngrant      read '"$PWD/.env (grant, "* ]]
	[[ $output == *$'\nlost       --keep-fd 8: '*$'\nlost       unix:'"$HOME/docker.sock: opens a container"* ]]

	run -0 as_user cordon revoke --json s write "$HOME"
	[[ ${#lines[@]} == 1 && $output == *"\"target\":\"$HOME/out\""* ]]
	gives s 'create ../out/b EACCES' 'open-read .env OK'
	logged s "[guarantee lost to --keep-fd 8: " "granted write $HOME/out" "granted read $PWD/.env" \
		"granted connect unix:$HOME/docker.sock" "[guarantee lost to unix:" "revoked write $HOME/out"

	run -0 as_user probe open-read mine create ../other/a create ../out/b
	results OK OK OK
}

@test "restore gives back the same verdicts, and revives no grant that expired meanwhile" {
	local verdicts=('create new OK' 'open-write notes OK' 'create ../kept OK' 'open-read notes OK'
		'create ../never EACCES' 'open-write frozen EACCES' 'open-read .env EACCES')

	make_tree notes frozen .env
	start plan cordon run -q --name plan --deny-write frozen --
	as_user cordon grant plan write '~/kept' --for 1h
	as_user cordon grant plan write '~/revoked'
	gives plan "${verdicts[@]}" 'create ../revoked OK'
	run -1 as_user cordon grant plan write '~/kept' --for 1m
	run -0 as_user cordon grant --json plan write '~/kept' --for 2h
	[[ $output == *'"expires":"2'* ]]

	as_user cordon grant plan write '~/brief' --for 4s
	run -0 as_user cordon mode plan read-only
	[[ ${lines[0]} == "session "*"/plan is now read-only" ]]
	as_user cordon revoke plan write '~/revoked'
	gives plan 'create new EACCES' 'open-write notes EACCES' 'unlink notes EACCES' 'mkdir d EACCES' \
		'create ../kept EACCES' 'create /tmp/files.x EACCES' 'open-read notes OK' 'open-write /dev/null OK'
	live plan OK shell 'echo >$TMPDIR/scratch'
	run -1 as_user cordon grant plan write '~/never'
	[[ $output == *"would change nothing"*"in the mode layer"*"fix: cordon mode "*" restore && "* ]]
	wait_for_record plan event=revoke reason=expired target="$HOME/brief"

	paste_remedy --session plan write notes
	gives plan "${verdicts[@]}" 'create ../brief EACCES' 'create ../revoked EACCES'
	run -0 as_user cordon mode --json plan restore
	[[ $output == *'"mode":"normal","changed":false'* ]]
	logged plan "mode set to read-only" "refused write $PWD/new" "of the mode layer" "mode set to normal"

	run -0 as_user probe create ../never open-write frozen open-read .env create ../brief create ../revoked mkdir d
	results OK OK OK OK OK OK
}

@test "mode lists descriptors and mappings that stay writable, also in a nested session" {
	make_tree outer.log inner.log database read
	cat >hold.py <<-'END'
		import mmap, os, sys
		database = mmap.mmap(os.open("database", os.O_RDWR), 0)
		os.closerange(3, 8)
		print("OK", flush=True)
		sys.stdin.readlines()
		database[0] = ord("D")
		os.write(8, b"late")
	END
	cat >hold.sh <<-'END'
		exec 5>>outer.log 6<read 7>"$TMPDIR/spared"
		(exec cordon run -q -- sh -c 'exec python3 -IS hold.py 8>inner.log' 5>&-)
		exit
	END
	start held cordon run -q --name held -- sh hold.sh

	run -0 as_user cordon mode held read-only
	[ "${lines[1]}" = "still open for writing:" ]
	# Standard output and error lead out of the session too.
	diff - <(grep -F "$PWD/" <<<"$output" | sed -E 's/\[[0-9]+\]//' | sort) <<-END
		  $PWD/database (python3, mapped)
		  $PWD/inner.log (python3, descriptor 8)
		  $PWD/outer.log (sh, descriptor 5)
	END
	[[ $output == *"$HOME/held.err (sh["*"], descriptor 2)"* && $output != *spared* ]]

	finish held
	[[ $(<database) == Data && $(<inner.log) == late ]]
}

@test "four nested sessions have the intersection, and follow the outermost one's grants and mode" {
	local common=("${BARE[@]}" --allow-write all --allow-write '${tmp}') top

	make_tree all/ not1/ not2/ not3/ not4/
	start n4 \
		cordon run --name n1 --ask never "${common[@]}" --allow-write not2 --allow-write not3 --allow-write not4 -- \
		cordon run --name n2 -q "${common[@]}" --allow-write not1 --allow-write not3 --allow-write not4 -- \
		cordon run --name n3 -q "${common[@]}" --allow-write not1 --allow-write not2 --allow-write not4 -- \
		cordon run --name n4 --ask wait "${common[@]}" --allow-write not1 --allow-write not2 --allow-write not3 --
	gives n4 'create all/a OK' 'create not1/a EACCES' 'create not2/a EACCES' 'create not3/a EACCES' \
		'create not4/a EACCES'
	live n4 OK shell 'echo >$TMPDIR/scratch'

	run -0 as_user cordon ps
	top=${lines[1]%% *}
	[[ ${lines[1]} == *" n1 "* && ${lines[2]} == '`- '*" n2 "* && ${lines[4]} == '      `- '*" n4 "* ]]
	run -0 as_user cordon show n4
	[[ $output == *"parent     $top/n1"*/n2*/n3*"ask        never"*"layer      parent $top, own: "* ]]
	wait_for_record n4 target="$PWD/not1/a" layer=parent layer_session="$top"
	has_record n4 target="$PWD/not4/a" layer=own

	run -0 grep -v -e 'fix: ' -e "'--ask wait' is void: the parent has '--ask never'" "$HOME/n4.err"
	[[ ${#lines[@]} == 3 && ${lines[0]} == *"'write.allow: not1' (command line) is void: "*"session $top" ]]
	[[ ${lines[1]} == *"not2' (command line) is void"* && ${lines[2]} == *"not3' (command line) is void"* ]]

	run -1 as_user cordon grant n4 write not1
	[[ $output == *"would change nothing"*"of parent session $top"* ]]
	as_user sh -c "$(sed -n '3s/.*outside the session: //p' "$HOME/n4.err")"
	paste_remedy --session n4 write ../none-of-them
	gives n4 'create not1/a OK' 'create ../none-of-them OK' 'create not2/a EACCES'
	as_user cordon revoke n1 write not1
	gives n4 'create not1/b EACCES'

	as_user cordon mode n1 read-only
	gives n4 'create all/b EACCES'
	live n4 OK shell 'echo >$TMPDIR/scratch'
	paste_remedy --session n4 write all/b
	gives n4 'create all/b OK'

	finish n4
	run -0 cat "$HOME/n4.err"
	[[ $output == *"write $PWD/not2/a"*"remedy, outside the session: cordon grant "* ]]
	[[ $output == *"in session $top:"*"write $PWD/not1/a in nested session "*/n4*"--grant-write $PWD/not1/a"* ]]
	run -0 as_user probe create not1/b create not2/a create not3/a create not4/a
	results OK OK OK OK
}

@test "a nested session starts where nothing may be written, and a read-only launch stays so" {
	run -0 as_user cordon run "${BARE[@]}" -- cordon run -q -- probe stat .
	[[ ${lines[0]} == OK && ${lines[1]} == "cordon: 1 refusal in "* ]]
	run -0 as_user sh -c "${lines[4]#*remedy: }"
	results OK

	start child cordon run -q --name planner -p read-only -- cordon run --name child --
	gives child 'create new EACCES'
	run -1 as_user cordon mode planner restore
	[[ $output == *"was launched read-only"* ]]
	live child EPERM shell 'cordon why write new >&2'
	live child EPERM shell 'cordon mode child restore'
	run -0 cat "$HOME/child.err"
	[[ $output == *"the parent narrows or voids 'write.allow: \${workspace}'"* ]]
	[[ $output == *"remedy  launch session "*" anew without the read-only profile"* ]]
	[[ $output == *"no session can be changed from inside"* ]]

	as_user cordon kill planner
	wait_for_record child event=session-end reason=parent-ended
	as_user touch new
}

@test "the summary tells how each ask ended and which limit was hit, and a grant lifts a no" {
	echo 'limits: {pids: 1}' >"$HOME/limits.yaml"
	run -0 as_user cordon run --ask wait --ask-timeout 200ms -p "$HOME/limits.yaml" -- \
		probe create ../late exec /bin/true
	[[ $output == *"the pids limit of 1 refused 1 fork"*"remedy: raise 'pids'"* ]]
	[[ $output == *"write $HOME/late"*"nobody answered in time"*"hint: "*--ask-timeout* ]]

	start s cordon run --name s --ask wait --
	printf 'create\t../no\n' >&"${LIVE_IN[s]}"
	wait_until as_user sh -c 'cordon requests --json | grep .' >"$HOME/request"
	as_user cordon deny "$(jq -r .id "$HOME/request")"
	read -r -t 60 -u "${LIVE_OUT[s]}" result
	[ "$result" = EACCES ]
	run -0 as_user cordon show s
	[[ $output == *$'\nrefused    write '"$HOME/no (request "* ]]
	run -1 as_user cordon why --session s write ../no
	[[ $output == *"a person answered no"* ]]
	paste_remedy --session s write ../no
	gives s 'create ../no OK'
	logged s "raised: write $HOME/no for " "denied by uid 1000 via deny after "
	finish s
	[[ $(<"$HOME/s.err") == *"write $HOME/no"*"a person said no"*"--grant-write $HOME/no"* ]]
	as_user touch ../late
}

@test "a checkout that meets a protected file is summed up, and its remedy completes it" {
	as_user sh -ec 'git init -qb one --template=; git config user.name a; git config user.email a@b
		echo "# one" | tee notes >.cordon.yaml; git add .; git commit -qm one
		git checkout -qb two; echo "# two" | tee notes >.cordon.yaml; git commit -qam two'

	run -0 as_user cordon run -- git checkout -q one
	summary=$output
	[[ $summary == *"  write $PWD/.cordon.yaml"$'\n'*"the project's policy"* && $(<.cordon.yaml) == "# two" ]]
	run -0 as_user sh -c "$(sed -n 's/^    if a checkout left it behind: //p' <<<"$summary")"
	[[ $output != *refusal* && $(<.cordon.yaml) == "# one" && $(<notes) == "# one" ]]
	[ "$(as_user git status --short --branch)" = "## one" ]

	as_user git checkout -q two
	run -0 as_user sh -c "$(sed -n 's/^    remedy: //p' <<<"$summary")"
	[[ $output != *refusal* && $(<.cordon.yaml) == "# one" ]]
	[ "$(as_user git status --short --branch)" = "## one" ]
}
