#include "base/buf.h"
#include "cli/prompt/keys.h"
#include "support/rows.h"

/* In 'heard', a letter or ^LETTER is that key, and '?' any other. */
static const struct input_case {
	const char *name;
	const char *bytes;
	const char *heard;
} inputs[] = {
	{ "plain keys", "os\003", "os^C" },
	{ "a key of the kitty protocol", "\033[111u\033[115;1:1;115u", "os" },
	{ "that with Num Lock, and with Control", "\033[111;129u\033[99;5u", "o^C" },
	{ "its release, and Shift alone", "\033[111;1:3u\033[1;1:3A\033[57441;2u", "" },
	{ "its repetition, and Alt", "\033[111;1:2u\033[111;3u", "??" },
	{ "xterm's form of Control", "\033[27;5;122~", "^Z" },
	{ "Alt, an arrow and the keypad", "\033o\033[A\033Os", "???" },
	{ "a letter outside ASCII", "\303\266", "??" },
	{ "a paste", "\033[200~s\033[115u\033[201~o", "????o" },
	{ "the mouse", "\033[Msss\033[<0;1;1M\033[<0;1;1m\033[32;1;1M", "" },
	{ "the mouse in UTF-8", "\033[M \302\200o", "??o" },
	{ "the focus", "\033[I\033[O", "" },
	{ "replies", "\033[?62;4c\033[0n\033[?31u\033[8;24;80t", "" },
	{ "replies with text", "\033]lso\033\\\033]10;s\a\033P>|so\033\\\033_Gs\033\\n", "n" },
	{ "a position and a mode", "\033[3;14R\033[?1049;2$y", "(3,14)[1049,2]" },
	{ "a sequence that another cuts short", "\033[12\033[3;4R\033]x\033[5;6R", "(3,4)(5,6)" },
	{ "endless parameters",
	  "\033[11111111111111111111111111111111111111111111111111111111111111111115uo", "?o" },
};

static void test_input(void **state)
{
	const struct input_case *row = *state;
	_cleanup_(buf_clear) struct buf heard = { 0 };
	struct keys keys = { 0 };

	for (const char *at = row->bytes; *at; at++) {
		struct input input = keys_feed(&keys, *at);

		if (input.kind == INPUT_POSITION)
			buf_addf(&heard, "(%u,%u)", input.first, input.second);
		else if (input.kind == INPUT_MODE)
			buf_addf(&heard, "[%u,%u]", input.first, input.second);
		else if (input.kind == INPUT_KEY && input.first && input.first < ' ')
			buf_addf(&heard, "^%c", '@' + input.first);
		else if (input.kind == INPUT_KEY)
			buf_addf(&heard, "%c", input.first ?: '?');
	}
	assert_string_equal(heard.at ?: "", row->heard);
}

int main(void)
{
	return rows_run(inputs, test_input);
}
