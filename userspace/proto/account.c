#include "proto/account.h"

static const char *const kind_names[] = { "user", "group", "own-groups" };
static const struct codec kind_codec = NAME_CODEC(kind_names);

const struct codec account_order_codec =
	OBJECT_CODEC(account_order,
	{ "kind", FIELD(account_order, kind), &kind_codec, REQUIRED },
	{ "id", FIELD(account_order, id), &codec_u32, REQUIRED },
);

static const struct codec account_codec = OBJECT_CODEC(account,
	{ "kind", FIELD(account, kind), &kind_codec, REQUIRED },
	{ "id", FIELD(account, id), &codec_u32, REQUIRED },
	{ "name", FIELD(account, name), &codec_text, REQUIRED },
	{ "local", FIELD(account, is_local), &codec_flag, OPTIONAL },
	{ "gid", FIELD(account, gid), &codec_u32, OPTIONAL },
	{ "real_name", FIELD(account, real_name), &codec_text, ALWAYS },
	{ "home", FIELD(account, home), &codec_text, ALWAYS },
	{ "shell", FIELD(account, shell), &codec_text, ALWAYS },
	{ "has_user", FIELD(account, has_user), &codec_flag, OPTIONAL },
);

const struct codec account_list_codec = LIST_CODEC(account_codec);
