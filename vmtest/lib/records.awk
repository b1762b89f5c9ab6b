# Usage: awk -f records.awk [KEY=VALUE | FIELD]... <LOG
#
# Selects the audit records that have each KEY=VALUE, at any depth, and prints their fields. A value
# is a whole string, number or boolean, with the escapes that the log's JSON has. "KEY=" selects the
# records without that member. Exits 1 if it has selected none.

function has(key, value,    start) {
	start = "\"" key "\":"
	if (value == "")
		return !index($0, start) || index($0, start "\"\"")
	return index($0, start "\"" value "\"") || index($0, start value ",") || index($0, start value "}")
}

function member(key,    text) {
	if (!match($0, "\"" key "\":(\"([^\"\\\\]|\\\\.)*\"|[0-9a-z.]+)"))
		return ""
	text = substr($0, RSTART + length(key) + 3, RLENGTH - length(key) - 3)
	return text ~ /^"/ ? substr(text, 2, length(text) - 2) : text
}

BEGIN {
	for (words = 0; words + 1 < ARGC; words++)
		word[words] = ARGV[words + 1]
	ARGC = 1
}

{
	line = separator = ""
	for (i = 0; i < words; i++) {
		equals = index(word[i], "=")
		if (equals && !has(substr(word[i], 1, equals - 1), substr(word[i], equals + 1)))
			next
		if (!equals) {
			line = line separator member(word[i])
			separator = " "
		}
	}
	print line
	found = 1
}

END {
	exit !found
}
