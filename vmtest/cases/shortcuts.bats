# What is remembered for speed changes no verdict.

load ../lib/common
load ../lib/files

@test "a cached directory refuses by every byte of a name, at any depth" {
	local directory=. depth length name names=() rules=() words=() expected=() files=()

	for length in 1 7 8 9 16 31 32 33 40 41 255; do
		printf -v name '%*s' $((length - 1)) ''
		names+=("${name// /n}")
		rules+=(--deny-read "**/${names[-1]}x")
	done
	for depth in {1..50}; do
		if ((depth % 5)); then directory+=/d; else directory+=/a-long-name; fi
		[[ " 1 12 13 46 47 " == *" $depth "* ]] || continue
		rules+=(--deny-read "$directory/here-$depth")
		for name in "${names[@]/#/$directory/}"; do
			files+=("$name"{x,y})
			words+=(open-read "${name}y" open-read "${name}x")
			expected+=(OK EACCES)
		done
		for name in plain "here-$depth" key.pem; do
			files+=("$directory/$name") words+=(open-read "$directory/$name")
		done
		expected+=(OK EACCES LAST)
	done
	make_tree "${files[@]}"

	rules+=(-p none --allow-exec /usr)
	run -0 as_user cordon run -q "${rules[@]}" -- probe "${words[@]}"
	results "${expected[@]/LAST/OK}"
	run -0 as_user cordon run -q "${rules[@]}" -- cordon run -q --deny-read '**/*.pem' -- probe "${words[@]}"
	results "${expected[@]/LAST/EACCES}"
	run -0 as_user probe "${words[@]}"
	[[ $output != *EACCES* ]]
}

@test "a cached directory tells a name's ending, its near misses and a private file apart, with forks too" {
	local words=() name forks

	make_tree open/{plain.txt,key.pem,key.pe,key.pem.txt,a.p.pem,pem,id.p,private} {vault,shut}/in/{plain,x.key}
	chmod 600 open/private open/id.p
	as_user tee rules.yaml <<-END
		read:
		  deny:
		    - "**/*.pem"
		    - "**/vault/**/*.key"
		    - "**/shut/**/*n"
		  ask:
		    - {match: [open], when: private}
	END
	printf '%s\n' 'read:' ' deny:' '  - "**/unused'{1..100}'"' >forks.yaml
	for name in open/{plain.txt,key.pem,key.pe,key.pem.txt,a.p.pem,pem,id.p,private} {vault,shut}/in/{plain,x.key}; do
		words+=(open-read "$name")
	done
	for forks in '' forks.yaml; do
		run -0 as_user cordon run -q -p none -p rules.yaml ${forks:+-p "$forks"} --allow-exec /usr -- \
			probe "${words[@]}" "${words[@]}"
		same "$(printf 'OK EACCES OK OK EACCES OK EACCES EACCES OK EACCES EACCES EACCES\n%.0s' 1 2)" "$(xargs -n 12 <<<"$output")"
	done
	run -0 as_user probe "${words[@]}"
	[[ $output != *EACCES* ]]
}

@test "a file that is mounted into a cached directory's filesystem gets its other name" {
	make_tree open/{a,b} vault/window
	live_start bound --deny-read vault
	live bound OK open-read open/a
	live bound OK open-read open/b
	host_mount --bind open/b "$PWD/vault/window"
	wait_until live bound EACCES open-read open/b 2>/dev/null
	live bound OK open-read open/a
}

@test "a link or rename between cached directories gains no access, and moves no mount" {
	make_tree bin/{1,2} data/{1,2,3,kept,point} source
	host_mount --bind source "$PWD/data/point"
	check_rows --allow-write . --allow-exec bin --deny-write '**/kept' <<-EOF
		create bin/new               | OK
		create data/new              | OK
		link bin/1 bin/linked        | OK
		rename bin/linked data/moved | OK
		link data/1 bin/gains        | EXDEV  | write link gains-access bin/gains
		rename data/2 bin/runs       | EXDEV  | write rename gains-access bin/runs
		rename bin/2 bin/kept        | EACCES | write rename rule bin/kept
		link data/kept data/open     | EACCES | write link rule data/kept
	EOF
	run -0 as_user cordon run -q -- probe create data/warm rename data/3 data/4 rename data/point data/away
	results OK OK EACCES
	[ "$(as_user probe rename data/point data/away)" = EBUSY ]
}

# The page faults of the children that the daemon has waited for.
workers_reaped() {
	awk '{ print $11 }' "/proc/$(daemon_pid)/stat"
}

tmp_of() {
	as_user cordon ps --json | jq -r "select(.name == \"$1\").tmp"
}

@test "sessions with equal rules need one compilation, and each writes only its own TMPDIR" {
	# shellcheck disable=SC2016 # cordon expands it.
	local rules=(--allow-write '${tmp}' --deny-write '${tmp}/kept') before one two

	live_start one "${rules[@]}"
	before=$(workers_reaped)
	live_start two "${rules[@]}"
	[ "$(workers_reaped)" = "$before" ]

	one=$(tmp_of one) two=$(tmp_of two)
	for round in first adopted; do
		live one OK create "$one/$round"
		live two OK create "$two/$round"
		live one EACCES create "$two/other"
		live two EACCES create "$one/other"
		live two EACCES create "$two/kept"
		[[ $round == adopted ]] || { daemon_stop && daemon_start; }
	done
	[ "$(as_user probe create "$two/other")" = OK ]
}

@test "a second workspace has its own rules, and none of the first's" {
	local calls=(create "$HOME/first/a" create a open-read .env create .cordon.yaml)

	as_user sh -c 'git init -q ~/first && mkdir ~/second && touch ~/second/.env'
	cd "$HOME/first"
	as_user cordon run -q -- true
	cd "$HOME/second"
	run -0 as_user cordon run -q --name second --ask never -- probe "${calls[@]}"
	results EACCES OK EACCES EACCES
	wait_for_record second "target=$PWD/.env" 'rule=**/.env*'
	wait_for_record second "target=$PWD/.cordon.yaml" rule=.cordon.yaml
	rm a
	run -0 as_user probe "${calls[@]}"
	results OK OK OK OK
}

@test "a rule that tells one TMPDIR's digits from another's still holds" {
	local digit rules=()

	for digit in {0..9}; do rules+=(--deny-write "/tmp/*$digit/kept"); done
	# shellcheck disable=SC2016 # The inner shell expands it.
	run -0 as_user cordon run -q "${rules[@]}" -- sh -c 'probe create $TMPDIR/free create $TMPDIR/kept'
	results OK EACCES
}

@test "a directory that is cached from its parent's entry has its own rules, and follows a move" {
	make_tree top/mid/{plain,other,vault,late}/file hidden/
	live_start nested --deny-read hidden --deny-read top/mid/vault
	live nested OK chdir top/mid
	live nested OK open-read plain/file
	live nested OK open-read other/file
	live nested EACCES open-read vault/file
	mv top hidden/
	live nested EACCES open-read late/file
	live nested EACCES open-read plain/file
	run -0 as_user probe open-read hidden/top/mid/late/file open-read hidden/top/mid/vault/file
	results OK OK
}
