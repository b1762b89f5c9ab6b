# Tables of what 'cordon why' answers.
# shellcheck shell=bash

# verdicts [OPTION]... <ROWS: each row is a verdict, a class and a target, where ~ is home.
# The verdict "vet" stands for an allow that is vetted.
verdicts() {
	local verdict class target answer

	while read -r verdict class target; do
		answer=$(cordon why "$@" "$class" "${target/#\~/$HOME}" 2>&1) || true
		[[ $answer != *"a change is vetted"* ]] || answer="vet $answer"
		[[ $answer == "$verdict "* ]] && continue
		echo "expected $verdict for $class $target, and got: $answer" >&2
		return 1
	done
}
