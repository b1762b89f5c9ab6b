# Sessions and their policies: isolation, where rules come from, and what stops a launch.
# shellcheck disable=SC2016,SC2088,SC2154 # Policies hold ${...} and ~, and bats sets $stderr.
# vmtest: quick=newest sanitized
load ../lib/common

setup() {
	case_setup
	daemon_ensure
}

# Releases any probe that a failed case left waiting.
teardown() {
	touch "$HOME/go"
	wait
	case_teardown
}

# paused NAME OPTION... -- OP...: starts a session whose probe does the operations once ~/go exists.
# Its results go to ~/NAME.out, after two lines of OK.
paused() {
	local name=$1 options=()

	while shift && [[ $1 != -- ]]; do
		options+=("$1")
	done
	as_user cordon run --quiet --name "$name" "${options[@]}" -- \
		probe stat . wait-file "$HOME/go" "${@:2}" >"$HOME/$name.out" 3>&- &
	wait_until test -s "$HOME/$name.out"
}

# put FILE FORMAT: writes a file as alice.
put() {
	as_user bash -c 'mkdir -p "$(dirname "$1")" && printf -- "$2" >"$1"' - "$@"
}

@test "two sessions with opposite policies run at once, and a process outside is untouched" {
	local ops=(open-read a open-read b create in-a/x create in-b/x exec /bin/true exec /bin/false)

	as_user sh -c 'touch a b; mkdir in-a in-b'
	paused left --deny-read a --deny-write in-b --deny-exec /bin/true -- "${ops[@]}"
	paused right --deny-read b --deny-write in-a --deny-exec /bin/false -- "${ops[@]}"
	run -0 as_user cordon ps
	[[ $output == *left* && $output == *right* ]]
	run -0 as_user probe "${ops[@]}"
	results OK OK OK OK OK OK

	touch "$HOME/go"
	wait
	output=$(<"$HOME/left.out") results OK OK EACCES OK OK EACCES EACCES OK
	output=$(<"$HOME/right.out") results OK OK OK EACCES EACCES OK OK EACCES
	refusals_are left class target <<<$'read ~/ws/a\nwrite ~/ws/in-b/x\nexec /usr/bin/true'
	refusals_are right class target <<<$'read ~/ws/b\nwrite ~/ws/in-a/x\nexec /usr/bin/false'
}

@test "a rule holds for a later file, a replaced one, and through symlinks and dot-dot" {
	local ops=(open-read later open-read vault/new/key open-read replaced open-read link
		open-read door/key open-read door/../new/key open-read sub/../later open-read ../ws/later
		open-write out/.bashrc open-write ../.bashrc open-read moved-out open-read vault/../plain)

	as_user sh -c 'mkdir sub; touch replaced plain ../.bashrc'
	paused later --deny-read later --deny-read vault --deny-read replaced -- "${ops[@]}"
	as_user sh -ec 'mkdir -p vault/new; touch later vault/new/key fresh; mv replaced moved-out
		mv fresh replaced; ln -s later link; ln -s vault/new door; ln -s .. out'
	run -0 as_user probe "${ops[@]}"
	results OK OK OK OK OK OK OK OK OK OK OK OK

	touch "$HOME/go"
	wait
	output=$(<"$HOME/later.out") results OK OK \
		EACCES EACCES EACCES EACCES EACCES EACCES EACCES EACCES EACCES EACCES OK OK
	refusals_are later class target rule <<-END
		read ~/ws/later later
		read ~/ws/vault/new/key vault
		read ~/ws/replaced replaced
		write ~/.bashrc default
	END
}

@test "after kill -9 of cordond a session stays confined, and a new run exits 125" {
	local ops=(open-read .env create "$HOME/x" exec /bin/true open-read notes)

	as_user touch .env notes
	paused orphan --deny-exec /bin/true -- "${ops[@]}" wait-file "$HOME/done"
	daemon_stop KILL
	touch "$HOME/go"
	wait_until awk 'END { exit NR < 6 }' "$HOME/orphan.out" || touch "$HOME/done"
	run as_user cordon run -- touch started
	daemon_start || true
	touch "$HOME/done"
	wait

	[[ $status == 125 && $output == *"cordond is not running"*fix:* && ! -e started ]]
	output=$(<"$HOME/orphan.out") results OK OK EACCES EACCES EACCES OK OK
	refusals_are orphan class target <<<$'read ~/ws/.env\nwrite ~/x\nexec /usr/bin/true'
	run -0 as_user probe "${ops[@]}"
	results OK OK OK OK
}

@test "a bad policy gives its place and a fix, and the command never starts" {
	local place fix text

	while IFS='|' read -r place fix text; do
		put "$HOME/bad.yaml" "$text"
		run -125 as_user cordon run -p "$HOME/bad.yaml" -- touch started
		[[ $output == *"bad.yaml:$place: error: "*"fix: "*"$fix"* && ! -e started ]]
	done <<-'END'
		1:1|read|raed:\n  deny: [a]\n
		2:3|deny|read:\n  dney: [a]\n
		3:3||read:\n  deny: [a]\n  deny: [b]\n
		3:7|"*.example.org"|connect:\n  allow:\n    - *.example.org\n
		3:7|"**/.env"|read:\n  deny:\n    - **/.env\n
		2:10||read:\n  deny: [../a]\n
	END
}

@test "a policy enforces the same however it was saved" {
	local text

	as_user touch secret plain
	run -0 as_user cordon run -- probe open-read secret open-read plain
	results OK OK
	while read -r text; do
		put "$HOME/p.yaml" "$text"
		run -0 as_user cordon run -q --name saved -p "$HOME/p.yaml" -- \
			probe open-read secret open-read plain
		results EACCES OK
		wait_for_record saved target="$PWD/secret" rule=secret
	done <<-'END'
		read:\n  deny:\n    - secret\n
		read:\r\n  deny:\r\n    - secret\r\n
		\xef\xbb\xbfread:\n  deny:\n    - secret\n
		read:\n  deny:\n    - secret
		---\nread:\n  deny:\n    - secret\n
		read:\n  allow: []\n  deny:\n    - secret\nwrite:\n  deny:\n
		read:\n  deny: secret\n
	END
}

@test "the user's policy and what a file extends take effect" {
	local ops=(open-read a open-read b open-read c open-read d create "$HOME/scratch")

	as_user touch a b c d
	put "$HOME/.config/cordon/policy.yaml" 'extends: more.yaml\nread: {deny: a}\n'
	put "$HOME/.config/cordon/more.yaml" 'read: {deny: b}\nwrite: {allow: ~/scratch}\n'
	put "$HOME/p/top.yaml" 'extends: [workspace-write, team/base.yaml]\n'
	put "$HOME/p/team/base.yaml" 'version: 1\n\nread: {deny: c}\n'

	run -0 as_user cordon run -q --name layers -p "$HOME/p/top.yaml" -- probe "${ops[@]}"
	results EACCES EACCES EACCES OK OK
	refusals_are layers target source <<-END
		~/ws/a ~/.config/cordon/policy.yaml:2
		~/ws/b ~/.config/cordon/more.yaml:1
		~/ws/c ~/p/team/base.yaml:3
	END
	run -0 as_user cordon run -q -p none --allow-exec /usr -- probe "${ops[@]}"
	results OK OK OK OK EACCES
}

@test "no allow or grant makes the configuration or a policy in use writable" {
	local config=$HOME/.config/cordon
	local ops=(open-append "$config/policy.yaml" create "$config/new" open-append conf/p.yaml
		truncate conf/base.yaml chmod conf/p.yaml rename spare conf/base.yaml unlink conf/p.yaml
		rename "$config" "$HOME/.config/moved")

	put "$config/policy.yaml" '\n'
	put conf/base.yaml '\n'
	put conf/p.yaml 'extends: base.yaml\nwrite: {allow: ~, grant: [~/.config/cordon, conf/p.yaml]}\n'
	run -0 as_user cordon run -q --name own -p conf/p.yaml --grant-write conf/base.yaml -- probe \
		create spare create conf/other create "$HOME/.config/other" "${ops[@]}" \
		rename conf conf2 rename "$HOME/.config" "$HOME/config2"
	results OK OK OK EACCES EACCES EACCES EACCES EACCES EACCES EACCES EACCES EXDEV EXDEV
	wait_for_record own event=session-end
	output=$(records own event=access quiet= reason target | as_set)
	[[ $output == "closed ~/.config/cordon
closed ~/.config/cordon/new
closed ~/.config/cordon/policy.yaml
closed ~/ws/conf/base.yaml
closed ~/ws/conf/p.yaml
gains-access "* ]]
	run -0 as_user probe "${ops[@]}"
	results OK OK OK OK OK OK OK OK
}

@test "a session cannot create the configuration directory, or a link on the way to it" {
	local ops=(symlink ws "$HOME/.config" mkdir "$HOME/.config" mkdir "$HOME/.config/cordon")

	run -0 as_user cordon run -q --name absent --grant-write "$HOME" -- probe "${ops[@]}"
	results EACCES OK EACCES
	refusals_are absent reason target <<<$'redirects-name ~/.config\nclosed ~/.config/cordon'
	run -0 as_user probe rmdir "$HOME/.config" "${ops[@]}"
	results OK OK EEXIST OK
}

@test "cordon runs in a session that may read and execute nothing else" {
	put "$HOME/p.yaml" 'read: {default: deny}\nexec: {default: deny}\n'
	run -0 as_user cordon run -q -p none -p "$HOME/p.yaml" -- cordon --version
	[[ $output == "cordon "* ]]
	run -1 as_user cordon run -q --name bare -p none -p "$HOME/p.yaml" -- \
		cordon why --session bare read /etc/passwd
	[[ $output == "deny    read /etc/passwd"*"read.default: deny"* ]]
	run -0 as_user cordon run -q -p none -p "$HOME/p.yaml" -- cordon log --json
	[[ $output == *'"event":"session-start"'* ]]
	run -126 as_user cordon run -q -p none -p "$HOME/p.yaml" -- /bin/true
}
