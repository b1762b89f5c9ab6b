# Rewrites the output of 'tmux capture-pane -e' so that screens that look alike are equal. Where tmux
# puts its sequences depends on which blank cells have been written to.

function take(sequence,    count, codes, i, code, last) {
	count = split(sequence, codes, ";")
	for (i = 1; i <= count; i++) {
		code = codes[i]
		# A colour of 256 has two more numbers, and a direct one has four.
		if (code ~ /^[345]8$/)
			for (last = i + (codes[i + 1] == 5 ? 2 : 4); i < last;)
				code = code ";" codes[++i]
		if (code == "0")
			style = foreground = background = ""
		else if (code ~ /^[39][0-9]/)
			foreground = code == "39" ? "" : code
		else if (code ~ /^(4|10)[0-9]/)
			background = code == "49" ? "" : code
		else if (code ~ /^[1-9]$/)
			style = with_digit(style, code)
	}
}

function with_digit(digits, digit,    i, sorted) {
	for (i = 1; i <= 9; i++)
		if (index(digits digit, i))
			sorted = sorted i
	return sorted
}

function add(text,    look) {
	while (match(text, /^ +|^[^ ]+/)) {
		# A blank shows only its background, unless it is underlined or reversed.
		look = text ~ /^ / && style !~ /[47]/ ? "//" background : style "/" foreground "/" background
		line = line (look == shown ? "" : "{" look "}") substr(text, 1, RLENGTH)
		shown = look
		text = substr(text, RLENGTH + 1)
	}
}

{
	line = ""
	shown = "//"
	# A link's id is new each time that it is drawn.
	gsub(/\033\]8;[^\033]*\033\\/, "")
	count = split($0, parts, "\033\\[")
	add(parts[1])
	for (part = 2; part <= count; part++) {
		end = index(parts[part], "m")
		take(substr(parts[part], 1, end - 1))
		add(substr(parts[part], end + 1))
	}
	sub(/( |[{]\/\/[0-9;]*[}])+$/, "", line)
	print line
}
