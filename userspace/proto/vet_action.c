#include "proto/vet_action.h"

static const char *const verb_names[VET_VERBS] = { "fetch",    "pass",	"again", "refuse", "ask",
						   "withdraw", "close", "keep",	 "settle", "done" };

static const struct codec verb_codec = NAME_CODEC(verb_names);
static const struct codec mark_key_codec = { CODEC_BYTES, .size = sizeof(struct mark_key) };

const struct codec vet_action_codec = OBJECT_CODEC(vet_action,
	{ "verb", FIELD(vet_action, verb), &verb_codec, REQUIRED },
	{ "change", FIELD(vet_action, change), &codec_u64, OPTIONAL },
	{ "mark", FIELD(vet_action, mark), &mark_key_codec, OPTIONAL },
	{ "subject", FIELD(vet_action, subject), &codec_bits, OPTIONAL },
	{ "target", FIELD(vet_action, target), &codec_text, OPTIONAL },
	{ "rule", FIELD(vet_action, rule), &codec_text, OPTIONAL },
	{ "source", FIELD(vet_action, source), &codec_text, OPTIONAL },
	{ "why", FIELD(vet_action, why), &codec_text, OPTIONAL },
	{ "lines", FIELD(vet_action, lines), &codec_texts, OPTIONAL },
	{ "journal", FIELD(vet_action, journal), &codec_text, OPTIONAL },
);

static const struct codec name_codec = OBJECT_CODEC(vet_change_name,
	{ "path", FIELD(vet_change_name, path), &codec_text, OPTIONAL },
	{ "mark", FIELD(vet_change_name, mark), &mark_key_codec, OPTIONAL },
	{ "pass", FIELD(vet_change_name, pass), &codec_u32, OPTIONAL },
);

const struct codec vet_change_codec = OBJECT_CODEC(vet_change,
	{ "id", FIELD(vet_change, id), &codec_u64, REQUIRED },
	{ "target", FIELD(vet_change, names[CHANGE_TARGET]), &name_codec, REQUIRED },
	{ "source", FIELD(vet_change, names[CHANGE_SOURCE]), &name_codec, OPTIONAL },
);
static const struct codec changes_codec = LIST_CODEC(vet_change_codec);

static const struct codec outcome_codec = OBJECT_CODEC(vet_outcome,
	{ "subject", FIELD(vet_outcome, subject), &codec_bits, REQUIRED },
	{ "approved", FIELD(vet_outcome, is_approved), &codec_flag, OPTIONAL },
	{ "denied", FIELD(vet_outcome, is_denied), &codec_flag, OPTIONAL },
);
static const struct codec outcomes_codec = LIST_CODEC(outcome_codec);

const struct codec vet_news_codec = OBJECT_CODEC(vet_news,
	{ "changes", FIELD(vet_news, changes), &changes_codec, OPTIONAL },
	{ "outcomes", FIELD(vet_news, outcomes), &outcomes_codec, OPTIONAL },
	{ "busy", FIELD(vet_news, is_busy), &codec_flag, OPTIONAL },
	{ "mappable", FIELD(vet_news, is_mappable), &codec_flag, OPTIONAL },
	{ "grants", FIELD(vet_news, has_grants), &codec_flag, OPTIONAL },
);
