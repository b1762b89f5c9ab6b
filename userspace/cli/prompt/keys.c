#include "cli/prompt/keys.h"

#define ESCAPE 033
#define X10_MOUSE_BYTES 3

/* These are of the kitty keyboard protocol, which has its modifiers from xterm. */
#define MODIFIER_CONTROL 4
#define MODIFIER_LOCKS (64 | 128)
#define FIRST_MODIFIER_KEY 57441
#define LAST_MODIFIER_KEY 57454

enum key_event {
	KEY_PRESS = 1,
	KEY_REPEAT,
	KEY_RELEASE,
};

static const struct input nothing, other_key = { .kind = INPUT_KEY };

/* Parameters are separated by ';', and the parts of one by ':'. What is missing is 0. */
static unsigned int parameter(const char *text, int index, int part)
{
	for (; index && *text; text++)
		index -= *text == ';';
	for (; part && *text && *text != ';'; text++)
		part -= *text == ':';
	return *text >= '0' && *text <= '9' ? MIN(strtoul(text, NULL, 10), UINT_MAX) : 0;
}

static struct input key_with(unsigned int code, unsigned int modifiers)
{
	modifiers = (modifiers ? modifiers - 1 : 0) & ~MODIFIER_LOCKS;
	if (code >= FIRST_MODIFIER_KEY && code <= LAST_MODIFIER_KEY)
		return nothing;
	if (code > SCHAR_MAX || (modifiers & ~MODIFIER_CONTROL))
		return other_key;
	return (struct input){ INPUT_KEY, .first = modifiers ? code & 037 : code };
}

static struct input control_end(struct keys *keys, char final)
{
	const char *text = keys->parameters;
	unsigned int first = parameter(text, 0, 0), event = parameter(text, 1, 1);

	if (final == '~' && (first == 200 || first == 201)) {
		keys->is_pasting = first == 200;
		return other_key;
	}
	if (keys->is_pasting)
		return other_key;
	if (*text == '?' && final == 'y')
		return (struct input){ INPUT_MODE, parameter(text + 1, 0, 0),
				       parameter(text, 1, 0) };
	if (final == 'R')
		return (struct input){ INPUT_POSITION, first, parameter(text, 1, 0) };
	if (final == 'M' && !*text)
		keys->skipped = X10_MOUSE_BYTES;
	if ((*text && strchr("<=>?", *text)) || strchr("IMOcnty", final) || event == KEY_RELEASE)
		return nothing;
	if (final == 'u' && event != KEY_REPEAT)
		return key_with(first, parameter(text, 1, 0));
	if (final == '~' && first == 27)
		return key_with(parameter(text, 2, 0), parameter(text, 1, 0));
	return other_key;
}

static struct input escape_continue(struct keys *keys, unsigned char byte)
{
	keys->state = KEYS_GROUND;
	if (byte == '[') {
		keys->state = KEYS_CONTROL;
		keys->parameters[keys->length = 0] = '\0';
	} else if (byte == ESCAPE) {
		keys->state = KEYS_ESCAPE;
	} else if (byte && strchr("]PX^_", byte) && !keys->is_pasting) {
		keys->state = KEYS_STRING;
	} else {
		keys->skipped = byte == 'O' && !keys->is_pasting;
		return other_key;
	}
	return nothing;
}

struct input keys_feed(struct keys *keys, unsigned char byte)
{
	if (keys->skipped) {
		keys->skipped--;
		/* If the mouse reports in UTF-8, more bytes follow. They must not come as the first
		 * key. */
		return byte > SCHAR_MAX ? other_key : nothing;
	}
	switch (keys->state) {
	case KEYS_GROUND:
		if (byte != ESCAPE)
			return keys->is_pasting ? other_key : key_with(byte, 0);
		keys->state = KEYS_ESCAPE;
		return nothing;
	case KEYS_ESCAPE:
		return escape_continue(keys, byte);
	case KEYS_CONTROL:
		if (byte == ESCAPE || byte >= '@') {
			keys->state = byte == ESCAPE ? KEYS_ESCAPE : KEYS_GROUND;
			return byte == ESCAPE ? nothing : control_end(keys, (char)byte);
		}
		if (keys->length + 1 < sizeof(keys->parameters))
			keys->parameters[keys->length++] = (char)byte;
		keys->parameters[keys->length] = '\0';
		return nothing;
	case KEYS_STRING:
		keys->state = byte == ESCAPE ? KEYS_STRING_ESCAPE :
			      byte == '\a'   ? KEYS_GROUND :
					       KEYS_STRING;
		return nothing;
	default:
		if (byte != '\\')
			return escape_continue(keys, byte);
		keys->state = KEYS_GROUND;
		return nothing;
	}
}
