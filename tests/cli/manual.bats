#!/usr/bin/env bats
# The manual, its man pages, and what make install puts where.
# shellcheck disable=SC2016 # The backquotes are Markdown.

load scratch

SOURCE=$BATS_TEST_DIRNAME/../..

setup_file() {
	BUILT=$(realpath "$(dirname "$(command -v cordon)")/..")
	export BUILT
}

# The letters and digits of standard input, which no layout changes.
letters() {
	LC_ALL=C tr -cd 'A-Za-z0-9\n'
}

# render PAGE: its text. HTML keeps each table cell in one piece, where a terminal would wrap it.
render() {
	mandoc -T html -O fragment "$BUILT/man/$1" | tr '\n' ' ' |
		sed -E 's/<(p|h[12]|td|pre|dd|dt|li)\b[^>]*>/\n/g; s/<[^>]*>//g; s/&#?[a-zA-Z0-9]+;//g'
}

# terminal PAGE: the page as man shows it, without bold and underlining.
terminal() {
	mandoc -T utf8 "$BUILT/man/$1" | sed $'s/.\b//g'
}

# pages: each page of the manual that is for users, and the man page that has its text.
pages() {
	local file name
	for file in "$SOURCE"/docs/{,reference/}*.md; do
		name=$(basename "$file" .md)
		case $name in
		architecture | performance | testing) ;;
		commands) echo "cordon.1 $file" ;;
		policy) echo "cordon-policy.5 $file" ;;
		daemon) echo "cordond.8 $file" ;;
		*) echo "cordon-$name.7 $file" ;;
		esac
	done
}

# anchors FILE: the anchor of each heading.
anchors() {
	sed -En '/^```/,/^```/d; s/^#+ (.*)/\L\1/p' "$1" | tr -cd 'a-z0-9 _\n-' | tr ' ' -
}

# has_all PAGE <LINES: the page has the text of each line.
has_all() {
	render "$1" | letters | tr -d '\n' >page
	letters | awk 'BEGIN { getline page <"page" }
		!index(page, $0) && $0 != "" { print "missing: " $0; bad = 1 }
		END { exit bad || NR < 5 }'
}

@test "the pages are valid, and no Markdown is left in them" {
	for page in $(pages | cut -d ' ' -f 1); do
		mandoc -T lint -W warning "$BUILT/man/$page"
		terminal "$page" >text
		grep -q "^ *${page%.*} - " text
		run -1 grep -E '```|`[a-z-]+`|\]\(|\|---|^ *(@include|@manual|##)|\\f[BIR]' text
	done
}

@test "groff fits each page into 80 columns without a warning" {
	for page in $(pages | cut -d ' ' -f 1); do
		LC_ALL=C.UTF-8 MANWIDTH=80 man --warnings -l "$BUILT/man/$page"
	done >/dev/null 2>warnings
	run -1 grep . warnings
}

@test "no page names a Markdown file, and each page of Cordon that one names exists" {
	for page in $(pages | cut -d ' ' -f 1); do
		render "$page"
	done >text
	run -1 grep -E '\.md\b' text
	cordon __manual | tr -d '\134' >>text
	grep -oE 'cordon[a-z-]*\([0-9]\)' text | sort -u | tr '(' . | tr -d ')' >named
	grep -qx cordon-hook.7 named
	(cd "$BUILT/man" && xargs ls) <named
}

@test "every link in the docs leads to a file and a heading that exist" {
	for file in "$SOURCE"/{,docs/,docs/reference/}*.md; do
		while IFS='#' read -r path anchor; do
			target=${path:+${file%/*}/$path}
			verdict=broken
			if [ -e "${target:=$file}" ]; then
				[ -n "$anchor" ] && ! grep -qxF -- "$anchor" <(anchors "$target") || verdict=good
			fi
			echo "$verdict ${file#"$SOURCE"/}: $path#$anchor"
		done < <(grep -oP '\]\(\K(?!https?:)[^)]+' "$file")
	done >links
	(($(grep -c ^good links) > 50))
	run -1 grep ^broken links
}

@test "cordon(1) and cordond(8) have every line of every help" {
	for command in $(cordon __complete help '' | cut -f 1); do
		cordon "$command" --help
	done | sed 's/^Usage://' | has_all cordon.1
	cordond --help | sed 's/^Usage://' | has_all cordond.8
}

@test "the pages have every sentence and table cell of the docs that they include" {
	while read -r page file; do
		# Without titles and the languages of fences, and in pieces between links and list numbers.
		sed -E '/^(#|```)/d; s/^[0-9]+\. //; s/\]\([^)]*\)|\|/\n/g' "$file" | has_all "$page"
	done < <(pages)
}

@test "characters that roff would change can be pasted from a page" {
	terminal cordon-policy.5 >text
	grep -qF "'a\\*b', '\\\$x', '\\~x'" text
	grep -qF -- '--deny-CLASS' text
}

@test "a page has the date of SOURCE_DATE_EPOCH" {
	SOURCE_DATE_EPOCH=86400 "$SOURCE/scripts/make-man" "$BUILT/bin" 1 cordon-hook.7 \
		"$SOURCE/docs/reference/hook.md" >page
	grep -q '^\.TH .*"1970-01-02"' page
}

@test "the command reference has a row for each command" {
	for command in $(cordon __complete help '' | cut -f 1); do
		grep -qE "^\| (.*, )?\`${command}[ \`]" "$SOURCE/docs/reference/commands.md"
	done
}

@test "each option that completion offers is in its command's section of cordon(1)" {
	terminal cordon.1 >text
	for command in $(cordon __complete help '' | cut -f 1); do
		sed -En "/^   cordon $command\$/,/^ {0,3}[^ ]/p" text >section
		# The page has one entry for the seven classes of each rule flag.
		cordon __complete "$command" -- | cut -f 1 |
			sed -E 's/^(--(allow|ask|deny|grant))-(read|write|exec|command|connect|listen|env)$/\1-CLASS/' >options
		grep -qx -- --json options
		while read -r option; do
			grep -qE -- "^ +(-., )?$option( |\$)" section
		done <options
	done
}

@test "make install honours PREFIX and DESTDIR, and uninstall removes just that" {
	share=$PWD/root/opt/c/share
	mkdir -p "$share/man/man1" "$share/zsh/site-functions"
	touch "$share/man/man1/other.1" "$share/zsh/site-functions/_other"
	make=(env -u MAKEFLAGS make -s -C "$SOURCE" -o all BUILD="$BUILT" PREFIX=/opt/c DESTDIR="$PWD/root")

	(umask 077 && "${make[@]}" install)
	for file in man/{man1/cordon.1,man5/cordon-policy.5,man7/cordon-hook.7,man8/cordond.8} \
		doc/cordon/{boundary.md,reference/policy.md} \
		bash-completion/completions/cordon zsh/site-functions/_cordon cordon/policy/schema.json; do
		[ -s "$share/$file" ]
		[ "$(stat -c %a "$share/$file")" = 644 ]
	done

	"${make[@]}" uninstall
	[ "$(find root -type f -printf '%f\n' | sort)" = "$(printf '%s\n' other.1 _other | sort)" ]
}
