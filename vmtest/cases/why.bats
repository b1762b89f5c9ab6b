# `cordon why` gives the verdict that the kernel enforces, however it is asked.
# shellcheck disable=SC2016 # The inner shell expands it.
# vmtest: quick=newest
load ../lib/common

setup() {
	case_setup
	daemon_ensure
	as_user bash -ec '
		mkdir -p ~/.ssh ~/.config/cordon vault/public venv/.env bin frozen/secret "a b"
		git init -q --template=
		touch ~/.ssh/{id,id.pub} ~/.bashrc notes .env "a b/.env" vault/{key,public/key} \
			venv/.env/file frozen/{file,secret/key} $'\''odd\xff\e.pem'\'' granted.pem
		ln -s vault/key link
		ln -s ~/absent dangling
		ln -s vault/public door
		cp /bin/true bin/tool
		cp /bin/true tool
		printf "#!/bin/dash\n" >bin/script
		chmod +x bin/script'
	cat >"$HOME/p.yaml" <<-'END'
		read:
		  deny: [{match: vault, except: vault/public}, frozen/secret]
		  ask: "*.pem"
		  grant: granted.pem
		write: {deny: [frozen, cache/]}
		exec: {default: deny, allow: [/usr, bin], deny: /bin/dash}
		connect:
		  allow: ["localhost:7001", "127.0.0.1:7002/udp", "unix:~/open.sock", "unix:@why-open"]
	END
}

teardown() {
	touch "$HOME/go"
	stop_servers
	wait
	case_teardown
}

# Prints why's exit status for each "CLASS<tab>TARGET" in the file $1, given the other options.
ASK='while IFS=$'\''\t'\'' read -r class target; do
	cordon why "${@:2}" "$class" "$target" &>/dev/null
	echo $?
done <"$1"'

# Reads rows of "VERDICT|CLASS|TARGET|PROBE OPERATION", where the operation has commas between its
# words, and the target as its argument if it has no other. Printf escapes work in the target.
agree() {
	local -A status_of=([allow]=0 [deny]=1 [ask]=3)
	local verdict class target op words ops=() statuses=() errnos=() questions=$HOME/questions

	while IFS='|' read -r verdict class target op; do
		printf -v target %b "$target"
		printf '%s\t%s\n' "$class" "$target"
		IFS=, read -ra words <<<"$op"
		((${#words[@]} > 1)) || words+=("$target")
		ops+=("${words[@]}")
		statuses+=("${status_of[$verdict]}")
		[[ $verdict == allow ]] && errnos+=(OK) || errnos+=(EACCES)
	done >"$questions"

	run -0 as_user bash -c "$ASK" - "$questions" -p "$HOME/p.yaml"
	results "${statuses[@]}"

	as_user cordon run -q --name asked -p "$HOME/p.yaml" -- \
		probe stat . wait-file "$HOME/go" "${ops[@]}" >"$HOME/out" 3>&- &
	wait_until test -s "$HOME/out"
	run -0 as_user bash -c "$ASK" - "$questions" --session asked
	results "${statuses[@]}"
	run -0 as_user cordon run -q --name inside -p "$HOME/p.yaml" -- \
		bash -c "$ASK" - "$questions" --session inside
	results "${statuses[@]}"

	touch "$HOME/go"
	wait $!
	output=$(<"$HOME/out") results OK OK "${errnos[@]}"
	run -0 as_user probe "${ops[@]}"
	results "${errnos[@]/EACCES/OK}"
}

@test "why agrees with the kernel on reads" {
	agree <<-END
		allow|read|notes|open-read
		deny|read|a b/.env|open-read
		allow|read|venv/.env/file|open-read
		allow|read|venv/.env|list
		deny|read|$HOME/.ssh/id|open-read
		allow|read|..//.ssh/./id.pub|open-read
		deny|read|vault/|list
		deny|read|link|open-read
		allow|read|door/key|open-read
		deny|read|door/../key|open-read
		ask|read|odd\xff\e.pem|open-read
		allow|read|granted.pem|open-read
		deny|read|frozen/secret/key|open-read
		deny|read|/proc/self/cwd/.env|open-read
		deny|read|/proc/self/root$PWD/vault/key|open-read
		allow|read|/proc/self/environ|open-read
		allow|read|/dev/urandom|open-read
	END
}

@test "why agrees with the kernel on writes" {
	agree <<-END
		allow|write|new|create
		ask|write|$HOME/.bashrc|open-append
		ask|write|dangling|create
		deny|write|.env|open-write
		deny|write|frozen/file|open-write
		deny|write|cache/|mkdir
		deny|write|.cordon.yaml|create
		deny|write|$HOME/.config/cordon/policy.yaml|create
		allow|write|/dev/null|open-write
		allow|write|/proc/self/comm|open-write
	END
}

@test "why agrees with the kernel on programs and destinations" {
	serve "$HOME/1.log" tcp :: 7001
	serve "$HOME/2.log" tcp 127.0.0.1 7002
	serve "$HOME/3.log" udp 127.0.0.1 7002
	serve "$HOME/4.log" unix-stream "$HOME/open.sock"
	serve "$HOME/5.log" unix-stream "$PWD/shut.sock"
	serve "$HOME/6.log" unix-stream @why-open
	serve "$HOME/7.log" unix-stream @why-shut
	agree <<-END
		allow|exec|/bin/true|exec
		deny|exec|/bin/dash|exec,/bin/dash,/dev/null
		allow|exec|bin/tool|exec
		deny|exec|./tool|exec
		deny|exec|bin/script|exec
		allow|connect|[::1]:7001|tcp,::1,7001
		ask|connect|[::ffff:127.0.0.1]:7002|tcp,::ffff:127.0.0.1,7002
		allow|connect|0.0.0.0:7002/udp|udp,0.0.0.0,7002
		allow|connect|unix:../open.sock|unix-stream,../open.sock
		ask|connect|unix:shut.sock|unix-stream,shut.sock
		allow|connect|unix:@why-open|unix-stream,@why-open
		ask|connect|unix:@why-shut|unix-stream,@why-shut
	END
}

@test "why names the rule and source that the log does" {
	local target fields='[.class, .target, .reason, .layer, .rule, .source] | join(" ")'
	local targets=(.env link frozen/secret/key "$HOME/.ssh/id")

	run -0 as_user cordon run -q --name named -p "$HOME/p.yaml" -- \
		probe --stdin < <(printf 'open-read\t%s\n' "${targets[@]}")
	results EACCES EACCES EACCES EACCES
	for target in "${targets[@]}"; do
		as_user cordon why --json -p "$HOME/p.yaml" read "$target" || true
	done | jq -r "$fields" | sed "s|$HOME|~|g" | refusals_are named class target reason layer rule source
}
