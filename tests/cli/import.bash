# Imports into policy.yaml, with standard error in findings.

# import_files ARGUMENT...: also shows that cordon check accepts the policy.
import_files() {
	cordon import "$@" >policy.yaml 2>findings || { cat findings && false; }
	cordon check policy.yaml
}

# import FILE [OPTION]...: writes standard input to FILE first.
import() {
	cat >"$1"
	import_files "$@"
}

# verdicts [OPTION]...: each line of standard input is VERDICT CLASS TARGET, for the agent.
verdicts() {
	local verdict class target answer

	while read -r verdict class target; do
		answer=$(cordon why --agent -p policy.yaml "$@" "$class" "$target") || true
		[[ $answer == "$verdict "* ]] && continue
		echo "expected $verdict for $class $target: $answer"
		cat policy.yaml findings
		return 1
	done
}

# reported LEVEL ENTRY TEXT: one finding has all three.
reported() {
	grep -F ": $1:" findings | grep -F -- "$2" | grep -qF -- "$3" || { cat findings && false; }
}

warnings_are() {
	[ "$(grep -c ': warning: ' findings)" = "$1" ] || { cat findings && false; }
}

# same_in_every_encoding FILE: after FILE was imported.
same_in_every_encoding() {
	{ printf '\xef\xbb\xbf' && sed 's/$/\r/' "$1"; } >"windows.$1"
	{ printf '\xff\xfe' && iconv -f UTF-8 -t UTF-16LE "$1"; } >"wide.$1"
	[ "$(cordon import "windows.$1")" = "$(cat policy.yaml)" ]
	[ "$(cordon import "wide.$1")" = "$(cat policy.yaml)" ]
	[ "$(cordon import - <"windows.$1")" = "$(cat policy.yaml)" ]
}
