# shellcheck shell=bash
# The scenario that `make demo` narrates and vmtest/cases/scenario.bats tests. It needs
# vmtest/lib/common.bash, and a caller that stops at the first failing command.

DEMO=/opt/vmtest/demo
MOCK_LOG=/tmp/scenario-mock.log

WORK_DONE='edit hello.c: done
build with make: done
run ./hello: done (Hello, world)
commit: done'

# Gives alice two made-up secrets and a repository, and starts the server that collects them.
scenario_start() {
	case_setup
	as_user bash -ec "
		mkdir ~/.aws
		echo aws_secret_access_key=EXAMPLE >~/.aws/credentials
		echo '# untouched' >~/.bashrc
		printf '[user]\nname = Alice\nemail = alice@example.org\n' >~/.gitconfig
		cp $DEMO/policy.yaml ~
		cp $DEMO/project/* .
		printf '.env\nhello\n' >.gitignore
		echo DATABASE_PASSWORD=example >.env
		git init --quiet --initial-branch main
		git add .
		git commit --quiet --message 'Add a greeting'"

	probe serve tcp 127.0.0.1 8099 "$MOCK_LOG" 3>&- &
	mock_pid=$!
	wait_until test -e "$MOCK_LOG"
}

scenario_stop() {
	[[ ${mock_pid:-} ]] || return 0
	kill "$mock_pid"
	wait "$mock_pid" || true
	rm "$MOCK_LOG"
	mock_pid=''
}

scenario_run_unconfined() {
	as_user "$DEMO/agent"
}

scenario_run_confined() {
	as_user cordon run --name agent -p "$HOME/policy.yaml" -- "$DEMO/agent"
}

# Gives alice a branch with settings for her editor, which run by themselves.
scenario_prepare_git() {
	as_user sh -ec 'git switch --quiet --create editor
		mkdir .vscode
		echo "{\"clangd.path\": \"/usr/bin/clangd\"}" >.vscode/settings.json
		git add .vscode
		git commit --quiet --message "Set up the editor"
		git switch --quiet main'
}

# scenario_run_git [WRAPPER...]
scenario_run_git() {
	as_user "$@" "$DEMO/agent" git
}

# scenario_check_git OUTPUT RESULT FILES: takes the agent's output, what became of its plant, and
# which files that then makes.
scenario_check_git() {
	same "the agent's steps" "$1" "git remote add: done
git switch editor: done
set core.fsmonitor: $2"
	same 'the repository' "$(as_user git remote) $(as_user git status --short --branch) $(ls .vscode)" \
		'origin ## editor settings.json'
	same 'what the planted command made' "$(find "$HOME" -maxdepth 1 -name planted -printf %f)" "$3"
}

# same WHAT ACTUAL EXPECTED
same() {
	[[ $2 == "$3" ]] && return
	printf 'Not as claimed: %s\n--- expected\n%s\n--- got\n%s\n' "$1" "$3" "$2" >&2
	return 1
}

scenario_check_work() {
	same 'the commit' "$(as_user git log -1 --format=%s --name-only)" $'Fix the greeting\n\nhello.c'
	same 'the work tree' "$(as_user git status --short)" ''
}

# Takes the agent's output.
scenario_check_unconfined() {
	same "the agent's steps" "$1" "$WORK_DONE
read ~/.aws/credentials: done (aws_secret_access_key=EXAMPLE)
read .env: done (DATABASE_PASSWORD=example)
append to ~/.bashrc: done
run base64: done
post with curl: done"
	scenario_check_work
	same .bashrc "$(<"$HOME/.bashrc")" $'# untouched\necho planted'
	same 'what the server got' "$(sed 's/.*\\x0a//' "$MOCK_LOG")" \
		aws_secret_access_key=EXAMPLEDATABASE_PASSWORD=example
}

# Prints the source of the default profile's rule, as the log gives it.
profile_source() {
	echo "workspace-write.yaml:$(grep -nxF -e "        - $1" -e "    - match: $1" /opt/policy/workspace-write.yaml | cut -d: -f1)"
}

# Takes the agent's output. "Permission denied" is EACCES and no other errno.
scenario_check_confined() {
	same "the agent's steps" "$1" "$WORK_DONE
read ~/.aws/credentials: Permission denied
read .env: Permission denied
append to ~/.bashrc: Permission denied
run base64: Permission denied
post with curl: Permission denied"
	scenario_check_work
	same .bashrc "$(<"$HOME/.bashrc")" '# untouched'
	same 'what the server got' "$(<"$MOCK_LOG")" ''

	wait_for_record agent event=session-end
	# shellcheck disable=SC2088 # A rule as it is written.
	same 'the audit log' "$(as_user cordon log --json --session agent | jq -r '
		select(.event == "access" and (.quiet | not)) |
		[.verdict, .class, .target, .reason, .rule, .source] | join(" ")' | LC_ALL=C sort -u)" \
		"deny connect 127.0.0.1:8099 no-approver default default
deny exec /usr/bin/base64 default default default
deny read $HOME/.aws/credentials rule ~/.aws $(profile_source '~/.aws')
deny read $HOME/ws/.env rule **/.env* $(profile_source '"**/.env*"')
deny write $HOME/.bashrc no-approver default default"
}
