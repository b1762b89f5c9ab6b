/*
 * What the relay reads itself: the input as a request, as a response, and as lines that are a rule,
 * a path, a URL and a NO_PROXY. What it writes anew must read the same, however the input was cut
 * up.
 */
#include <assert.h>

#include "config/patterns/proxy.h"
#include "relay/site.h"
#include "relay/swap.h"
#include "rules/http_rule.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct key key = { "real/key+0123456789", "stand-in" };

/* Returns how many bytes the message has, or -1 if it is malformed or incomplete. */
static ssize_t read_message(struct message *message, const char *answers, const struct buf *input,
			    size_t step)
{
	size_t at = 0;

	message_start(message, answers);
	while (message->state != MESSAGE_COMPLETE) {
		size_t length = MIN(step, input->count - at);
		ssize_t taken = message_take(message, input->at + at, length);

		if (taken < 0)
			return -1;
		assert((size_t)taken <= length && (taken || message->state == MESSAGE_COMPLETE));
		at += taken;
	}
	return (ssize_t)at;
}

static void write_message(const struct message *message, struct buf *out)
{
	message_write_head(message, out);
	if (message->is_chunked && message->body.count)
		buf_addf(out, "%zx\r\n", message->body.count);
	buf_add(out, message->body.at, message->body.count);
	if (message->is_chunked)
		buf_add_str(out, message->body.count ? "\r\n0\r\n\r\n" : "0\r\n\r\n");
}

static void check_same(const struct message *message, const struct buf *expected)
{
	_cleanup_(buf_clear) struct buf text = { 0 };

	write_message(message, &text);
	assert(text.count == expected->count && memcmp(text.at, expected->at, text.count) == 0);
}

static void check_swaps(struct message *message, const struct buf *input)
{
	_cleanup_(swaps_clear) struct swaps swaps = { 0 };
	bool is_carried = swap_finds(&message->fields, &key, NULL);
	bool had_key = memmem(input->at, input->count, "real", strlen("real"));

	swap_in(&message->fields, &key, NULL, &swaps);
	vec_foreach(field, &message->fields)
		assert(is_carried || had_key || !strstr(field->value.at, key.value));
	swap_out_fields(&swaps, &message->fields);
	vec_foreach(field, &message->fields)
		assert(!strstr(field->value.at, key.value));
	assert(swap_mask(&swaps, 0, &message->body) <= message->body.count);
	assert(!memmem(message->body.at ?: "", message->body.count, key.value, strlen(key.value)));
}

static void check_message(const struct buf *input, const char *answers)
{
	_cleanup_(message_clear) struct message whole = { 0 }, other = { 0 };
	_cleanup_(buf_clear) struct buf written = { 0 };

	if (read_message(&whole, answers, input, SIZE_MAX) < 0)
		return;
	write_message(&whole, &written);
	assert(whole.has_body || !whole.body.count);
	/* The library checks less of a value that comes in one piece. */
	if (read_message(&other, answers, input, 1) >= 0)
		check_same(&other, &written);
	assert(read_message(&other, answers, &written, SIZE_MAX) == (ssize_t)written.count);
	check_same(&other, &written);
	check_swaps(&whole, input);
}

static void check_lines(char *rest)
{
	const char *rule = strsep(&rest, "\n"), *path = strsep(&rest, "\n") ?: "/";
	const char *url = strsep(&rest, "\n") ?: "";
	_cleanup_(proxy_clear) struct proxy proxy = { 0 };
	struct site site = { 0 }, again = { 0 };
	size_t length;

	if (http_rule_check(rule, NULL) == 0 && !http_path_flaw(path)) {
		assert(http_rule_matches(rule, "GET", path, true) <=
		       http_rule_matches(rule, "GET", path, false));
		assert(http_rule_matches("* /**", "GET", path, true) && !strstr(path, "/../"));
	}
	if (proxy_parse("A", url, &proxy) == 0)
		assert(*proxy.host && proxy.port && strlen(proxy.host) <= NAME_MAX_BYTES);
	if (site_parse_url(url, &site, &length) == 0) {
		_cleanup_free_ char *text = site_text(&site);

		assert(site_parse(text, strlen(text), &again) == 0 && streq(again.name, site.name));
		assert(again.port == site.port && site_is_listed(&site, text));
		site_is_listed(&site, rest ?: "");
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	_cleanup_(buf_clear) struct buf input = { 0 };

	buf_add(&input, data, size);
	check_message(&input, NULL);
	check_message(&input, "GET");
	check_message(&input, "CONNECT");
	check_lines(input.at);
	return 0;
}
