#include "daemon/audit/target.h"

#include <arpa/inet.h>

#include "base/buf.h"
#include "base/ipv4.h"
#include "base/path.h"
#include "base/redact.h"
#include "base/shell.h"
#include "daemon/mounts/table.h"
#include "model/access.h"
#include "rules/pattern.h"

/* "leaf/parent/" becomes "/parent/leaf". */
static char *path_reverse(const char *bytes, size_t length)
{
	struct buf path = { 0 };

	while (length--) {
		const char *slash = memrchr(bytes, '/', length);
		size_t start = slash ? slash - bytes + 1 : 0;

		buf_add_char(&path, '/');
		buf_add(&path, bytes + start, length - start);
		length = start;
	}
	return path.count ? buf_take(&path) : xstrdup("/");
}

static const char *naming_choose(const struct naming *naming, const struct strv *names)
{
	const char *chosen = names->at[0];
	int best = 0;

	for (size_t i = 0; names->count > 1 && i < names->count; i++) {
		_cleanup_free_ char *pattern = pattern_quote(names->at[i]);
		int merit = 2 * (naming->rule && patterns_cover(&naming->rule->match, pattern)) +
			    (path_below(names->at[i], naming->workspace) != NULL);

		if (merit > best) {
			best = merit;
			chosen = names->at[i];
		}
	}
	return chosen;
}

char *event_path(const struct event_name *name, const char *bytes, const struct naming *naming)
{
	_cleanup_free_ char *inside = path_reverse(bytes, name->length);
	_cleanup_(strv_clear) struct strv names = { 0 };

	if (name->truncated)
		return xasprintf("...%s", inside);
	vec_foreach(mount, naming->mounts) {
		const char *rest = path_below(inside, mount->root);

		if (mount_device(mount) == name->device && rest)
			strv_take_unique(&names, path_extend(mount->point, rest));
	}
	if (names.count)
		return xstrdup(naming_choose(naming, &names));
	if (startswith(inside, "/memfd:"))
		return xstrdup(inside + 1);
	return xasprintf("(device %u:%u)%s", name->device >> 20, name->device & 0xfffff, inside);
}

/* Splits at NULs. A last word that was cut short is dropped: it could be part of a secret. */
static void words_read(const char *bytes, size_t length, bool is_cut, struct strv *words)
{
	for (size_t at = 0; at < length; at += strlen(words->at[words->count - 1]) + 1)
		vec_push(words, xstrndup(bytes + at, length - at));
	if (is_cut && words->count > 1 && bytes[length - 1])
		free(words->at[--words->count]);
}

static void words_show(struct strv *words, bool is_cut)
{
	redact_words(words);
	if (is_cut)
		strv_add(words, "...");
}

void event_arguments(const struct ask_event *event, struct strv *ret)
{
	bool is_cut = event->ask.argument_bytes > ARGUMENT_BYTES;
	size_t length = is_cut ? ARGUMENT_BYTES : event->ask.argument_bytes;

	/* A program that sets its title pads it with NULs. */
	while (length > 1 && !event->arguments[length - 1] && !event->arguments[length - 2])
		length--;
	words_read(event->arguments, length, is_cut, ret);
	words_show(ret, is_cut);
}

static char *abstract_name(const char *bytes, size_t length)
{
	char *name = xcalloc(length + 1, 1);

	for (size_t i = 0; i < length; i++)
		name[i] = (char)(bytes[i] ?: KEY_ABSTRACT);
	return name;
}

static char *numbers_describe(const struct refusal *refusal)
{
	const __u32 *numbers = refusal->numbers;

	if (refusal->operation == OP_INHERIT)
		return xasprintf("descriptor %u", numbers[0]);
	if (refusal->operation == OP_TERMINAL)
		return xasprintf("ioctl %#x", numbers[0]);
	if (refusal->operation == OP_SOCKET_OPTION)
		return xasprintf("socket option %u at level %u", numbers[1], numbers[0]);
	return xasprintf("socket family %u type %u protocol %u", numbers[0], numbers[1],
			 numbers[2]);
}

static char *name_from_event(const struct event *event, const struct naming *naming)
{
	const struct refusal *refusal = &event->refusal;
	const char *bytes = (const char *)(event + 1);

	switch (refusal->kind) {
	case TARGET_FILE:
		return event_path(&event->target, bytes, naming);
	case TARGET_DESTINATION:
		return event->target.length ? xstrndup(bytes, event->target.length) : NULL;
	case TARGET_PORT:
	case TARGET_COMMAND:
		return NULL;
	case TARGET_ABSTRACT:
		return abstract_name(bytes, event->target.length);
	case TARGET_TEXT:
		return xstrndup(bytes, event->target.length);
	case TARGET_PROCESS:
		return xasprintf("pid %u", refusal->numbers[0]);
	case TARGET_NUMBERS:
		return numbers_describe(refusal);
	default:
		if (refusal->operation == OP_RECEIVE)
			return xstrdup("io_uring");
		return xstrdup(operation_names[refusal->operation]);
	}
}

void target_from_event(const struct event *event, const struct naming *naming, struct target *ret)
{
	const struct refusal *refusal = &event->refusal;

	*ret = (struct target){ .kind = refusal->kind,
				.class = refusal->class < TABLE_CLASSES ? refusal->class :
									  CLASS_SYSTEM,
				.name = name_from_event(event, naming),
				.flags = refusal->flags,
				.is_cut = event->target.truncated };
	if (ret->kind == TARGET_DESTINATION || ret->kind == TARGET_PORT)
		ret->destination = refusal->destination;
	if (ret->kind == TARGET_COMMAND)
		words_read((const char *)(event + 1), event->target.length, ret->is_cut,
			   &ret->words);
}

void target_clear(struct target *target)
{
	free(target->name);
	strv_clear(&target->words);
}

static char *address_text(const __u8 *address)
{
	char text[INET6_ADDRSTRLEN];

	if (address_is_ipv4(address))
		return xstrdup(inet_ntop(AF_INET, address + IPV4_OFFSET, text, sizeof(text)));
	return xasprintf("[%s]", inet_ntop(AF_INET6, address, text, sizeof(text)));
}

static char *destination_text(const struct destination *destination, const char *name)
{
	_cleanup_free_ char *address = address_text(destination->address);

	return xasprintf("%s:%u%s", name ?: address, destination->port,
			 destination->udp ? "/udp" : "");
}

char *target_text(const struct target *target)
{
	bool is_socket = target->kind == TARGET_ABSTRACT ||
			 (target->kind == TARGET_FILE && target->class == CLASS_CONNECT);
	_cleanup_(strv_clear) struct strv words = { 0 };

	switch (target->kind) {
	case TARGET_DESTINATION:
		return destination_text(&target->destination, target->name);
	case TARGET_PORT:
		return xasprintf("%u%s", target->destination.port,
				 target->destination.udp ? "/udp" : "");
	case TARGET_COMMAND:
		codec_copy(&codec_texts, &target->words, &words);
		words_show(&words, target->is_cut);
		return shell_join(words.at, words.count);
	default:
		return xasprintf("%s%s", is_socket ? "unix:" : "", target->name);
	}
}

char *target_address(const struct target *target)
{
	if (target->kind == TARGET_PORT)
		return address_text(target->destination.address);
	if (target->kind == TARGET_DESTINATION && target->name &&
	    !address_is_placeholder(target->destination.address))
		return destination_text(&target->destination, NULL);
	return NULL;
}
