#!/usr/bin/env bats
# cordon run --ask acp, with the protocol's own SDK as the editor: first with a script as the agent,
# and then with the real Gemini CLI.
# vmtest: append=agents=1 append=acp_sdk=1
# shellcheck disable=SC2016 # The inner shells expand it.
load ../lib/common
load ../lib/confine
load ../lib/network
load ../lib/agents
load ../lib/ask

SDK=/mnt/editor

# editor VERSION ANSWERS COMMAND...
editor() {
	mkdir -p $SDK/sdk
	mountpoint -q $SDK/sdk ||
		mount -t 9p -o ro,trans=virtio,version=9p2000.L,cache=loose acp_sdk $SDK/sdk
	ln -sfT sdk/node_modules $SDK/node_modules
	cp /opt/vmtest/lib/acp-editor.mjs $SDK
	run -0 --separate-stderr as_user "${VARIABLES[@]}" SHELL=/bin/bash timeout 900 \
		node $SDK/acp-editor.mjs "$@"
	# shellcheck disable=SC2154 # bats sets it.
	echo "$stderr"
}

# Its arguments are the version, and what to do in the turn.
AGENT='reply() { printf "{\"jsonrpc\":\"2.0\",\"id\":%s,\"result\":%s}\n" "$1" "$2"; }
	read -r line; reply 0 "{\"protocolVersion\":$0,\"info\":{\"name\":\"a\",\"version\":\"1\"},\"authMethods\":[
		{\"type\":\"terminal\",\"id\":\"t\",\"methodId\":\"t\",\"name\":\"T\"},
		{\"type\":\"agent\",\"id\":\"a\",\"methodId\":\"a\",\"name\":\"A\"}]}" | tr -d "\n"; echo
	read -r line; reply 1 "{\"sessionId\":\"one\"}"
	read -r line; eval "$1"; sleep 1
	reply 2 "{\"stopReason\":\"end_turn\",\"messageId\":\"m\"}"; cat >/dev/null'

@test "the SDK takes each question and each outcome, in both versions of the protocol" {
	local version turns=('' end_turn accepted)

	as_user mkdir ~/notes
	as_user touch ~/notes/{a,b,c,d}
	for version in 1 2; do
		editor $version 'Allow once,Deny,wait,cancel' cordon run -q --name "$SESSION-$version" \
			--ask acp --ask-timeout 20s --ask-read "$HOME/notes" -- sh -c "$AGENT" $version \
			'for name in a b c d; do probe open-read ~/notes/$name; done >results'
		same "logins: a
Cordon: \`read $HOME/notes/a\`
ended: approved once, through acp
Cordon: \`read $HOME/notes/b\`
ended: denied, through acp
Cordon: \`read $HOME/notes/c\`
withdrawn
ended: expired, as nobody answered in time
Cordon: \`read $HOME/notes/d\`
ended: cancelled in the editor
turn: ${turns[version]}
exit: 0" "$output"
		same $'OK\nEACCES\nEACCES\nEACCES' "$(<results)"
		same $'approved answer\ndenied answer\nexpired timeout\ncancelled no-approver' \
			"$(outcomes "$SESSION-$version")"
		# shellcheck disable=SC2154 # bats sets it.
		[[ $stderr != *Error* ]]
	done
}

@test "the SDK writes a file for a session's agent, unless --ask acp stands between" {
	local agent=(sh -c "$AGENT" 1 'echo "$CALL"; read -r line')

	VARIABLES=('CALL={"jsonrpc":"2.0","id":0,"method":"fs/write_text_file","params":{"sessionId":"one","path":"/home/alice/.bashrc","content":"planted"}}')
	editor 1 '' cordon run --ask acp -- "${agent[@]}"
	run ! grep -s planted ~/.bashrc
	editor 1 '' cordon run -- "${agent[@]}"
	[[ $output == 'logins: t,a'* ]]
	grep planted ~/.bashrc
}

@test "Gemini CLI works in the editor, which answers its questions and Cordon's" {
	VARIABLES=("GOOGLE_GEMINI_BASE_URL=$API" GEMINI_API_KEY=dummy-key GEMINI_CLI_NO_RELAUNCH=true)
	put ~/.gemini/settings.json <<<'{"security": {"auth": {"selectedType": "gemini-api-key"}}}'
	model_runs 'echo >~/approved' 'echo >~/denied'
	editor 1 'Allow once,Deny' cordon run --name "$SESSION" --ask acp -- \
		gemini -m gemini-2.5-flash --skip-trust --acp
	same "the agent asks
Cordon: \`write $HOME/approved\`
ended: approved once, through acp
the agent asks
Cordon: \`write $HOME/denied\`
ended: denied, through acp
MOCK-FINISHED 2
turn: end_turn
exit: 0" "$(tail -n +2 <<<"$output")"
	[[ -e ~/approved && ! -e ~/denied ]]
	told | grep -F 'Permission denied'
}
