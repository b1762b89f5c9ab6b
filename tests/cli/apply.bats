#!/usr/bin/env bats
# cordon apply, on records as version 1 of the store has them.
load scratch

HELD=.local/state/cordon/held/0123abcd

# hold NUMBER PATH FORMAT OLD NEW [VERSION]
hold() {
	mkdir -p ~/$HELD
	printf '{"v":%d,"path":"%s","format":"%s","old_mode":%d,"old_size":%d,"new_mode":33188,"new_size":%d,%s%s}\n%s%s' \
		"${6:-1}" "$PWD/$2" "$3" $((${#4} ? 33188 : 0)) ${#4} ${#5} \
		'"lines":[],"directory":0,"scanned":0,' "\"workspace\":\"$PWD\"" "$4" "$5" >~/$HELD/"$1"
}

@test "a change is listed with its lines, is made once, and keeps what the user has changed since" {
	printf 'mine\n1\n2\n3\n' >.envrc
	hold 1 .envrc text $'0\n1\n2\n3\n' $'0\n1\n2\n3\nadded\n'
	run -0 cordon apply --json
	has '.session == "0123abcd" and .change == ["+ added"] and .state == "held-back"'
	cordon apply 0123abcd
	[ "$(xargs <.envrc)" = 'mine 1 2 3 added' ]
	run -1 cordon apply 0123abcd
	[[ $output == *"no change is held back in session '0123abcd'"* ]]
}

@test "a key of git's lands in its own section, and replaces the old value" {
	git init -q
	printf '[core]\npager = a\n[remote "b"]\nurl = c\n' >.git/config
	hold 1 .git/config git-config $'[core]\npager = a\n' $'[core]\npager = -d\nhooksPath = e\n'
	cordon apply 0123abcd
	[ "$(git config --local --list | sort | xargs)" = 'core.hookspath=e core.pager=-d remote.b.url=c' ]
}

@test "a record that is damaged or from a later release is named and kept, and the others are made" {
	hold 1 a/.envrc text '' a 2
	hold 2 b/.envrc text '' b
	truncate -s -1 ~/$HELD/2
	hold 3 .envrc text '' c
	run -1 cordon apply 0123abcd
	[[ $output == *"a later release of Cordon wrote $HOME/$HELD/1"*"cannot read $HOME/$HELD/2"* ]]
	[ "$(<.envrc) $(cd ~/$HELD && echo *)" = 'c 1 2' ]
}

@test "no link is followed, and no escape sequence reaches the terminal" {
	mkdir ~/elsewhere
	ln -s ~/elsewhere linked
	hold 1 linked/.envrc text '' $'a\e[2Kb'
	run -1 cordon apply 0123abcd
	[[ $output == *"no symbolic link"* && $output != *$'\e'* && ! -e ~/elsewhere/.envrc ]]
}
