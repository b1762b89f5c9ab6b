#include "proto/relayed.h"

#include "base/buf.h"
#include "base/redact.h"

#define WORD_MAX_BYTES 256
#define METHOD_MAX_BYTES 32
#define TEXT_MAX_BYTES 1024

const struct codec relayed_codec = OBJECT_CODEC(relayed,
	{ "credential", FIELD(relayed, credential), &codec_text, REQUIRED },
	{ "http_method", FIELD(relayed, method), &codec_text, OPTIONAL },
	{ "host", FIELD(relayed, host), &codec_text, REQUIRED },
	{ "port", FIELD(relayed, port), &codec_u32, REQUIRED },
	{ "path", FIELD(relayed, path), &codec_text, OPTIONAL },
	{ "cgroup", FIELD(relayed, cgroup), &codec_u64, OPTIONAL },
	{ "allowed", FIELD(relayed, is_allowed), &codec_flag, OPTIONAL },
	{ "reason", FIELD(relayed, reason), &reason_codec, OPTIONAL },
	{ "rule", FIELD(relayed, rule), &codec_text, OPTIONAL },
	{ "source", FIELD(relayed, source), &codec_text, OPTIONAL },
	{ "why", FIELD(relayed, why), &codec_text, OPTIONAL },
);

const struct codec relayed_answer_codec = OBJECT_CODEC(relayed_answer,
	{ "allowed", FIELD(relayed_answer, is_allowed), &codec_flag, REQUIRED },
	{ "reason", FIELD(relayed_answer, reason), &reason_codec, OPTIONAL },
);

bool relayed_is_valid(const struct relayed *relayed)
{
	enum reason reason = relayed->reason;

	return *relayed->credential && relayed->port <= UINT16_MAX &&
	       (reason == REASON_POLICY || reason == REASON_FAULT ||
		(reason >= REASON_DENIED && reason <= REASON_DEFAULT));
}

size_t relayed_path_length(const struct relayed *relayed)
{
	return strcspn(relayed->path ?: "", "?#");
}

char *relayed_cut_path(const struct relayed *relayed)
{
	return xstrndup(relayed->path ?: "",
			MIN(relayed_path_length(relayed), RELAYED_PATH_MAX + 1));
}

/* With its spaces encoded, no part of a target can pose as another. */
static void add_part(struct buf *out, const char *text, size_t length, size_t limit)
{
	for (size_t i = 0; i < MIN(length, limit); i++) {
		if (text[i] > ' ' && text[i] <= '~')
			buf_add_char(out, text[i]);
		else
			buf_addf(out, "%%%02X", (unsigned char)text[i]);
	}
	if (length > limit)
		buf_add_str(out, "...");
}

/* Each segment is judged alone, because a whole path can look like one random token. */
static void add_path(struct buf *out, const struct relayed *relayed)
{
	_cleanup_(buf_clear) struct buf path = { 0 };

	add_part(&path, relayed->path, relayed_path_length(relayed), RELAYED_PATH_MAX);
	if (path.count && *path.at != '/')
		buf_add_char(out, ' ');
	for (char *rest = path.at, *segment; (segment = strsep(&rest, "/"));) {
		_cleanup_(strv_clear) struct strv word = { 0 };

		strv_add(&word, segment);
		redact_words(&word);
		buf_addf(out, "%s%s", word.at[0], rest ? "/" : "");
	}
}

static char *target_of(const struct relayed *relayed)
{
	bool needs_brackets = strchr(relayed->host, ':') && *relayed->host != '[';
	struct buf out = { 0 };

	if (relayed->method) {
		add_part(&out, relayed->method, strlen(relayed->method), METHOD_MAX_BYTES);
		buf_add_char(&out, ' ');
	}
	buf_add_str(&out, needs_brackets ? "[" : "");
	add_part(&out, relayed->host, strlen(relayed->host), WORD_MAX_BYTES);
	buf_addf(&out, "%s:%" PRIu32, needs_brackets ? "]" : "", relayed->port);
	add_path(&out, relayed);
	return buf_take(&out);
}

void relayed_describe(const struct relayed *relayed, struct access *access, struct cause *cause)
{
	bool is_fault = relayed->reason == REASON_FAULT;
	const char *rule = is_fault ? reason_names[REASON_FAULT] : relayed->rule;
	const char *source = is_fault ? "built-in" : relayed->source;

	*access = (struct access){ CLASS_CREDENTIAL, target_of(relayed), .operation = OP_HTTP,
				   .credential = xstrndup(relayed->credential, WORD_MAX_BYTES) };
	*cause = (struct cause){
		.layer = is_fault ? CAUSE_BUILT_IN : CAUSE_OWN,
		.rule = xstrndup(rule ?: "default", TEXT_MAX_BYTES),
		.source = xstrndup(source ?: "default", TEXT_MAX_BYTES),
		.why = relayed->why ? xstrndup(relayed->why, TEXT_MAX_BYTES) : NULL,
	};
}
