#include "model/session.h"

const char *const ask_mode_names[] = { NULL, "never", "auto", "wait" };
const char *const session_mode_names[] = { "normal", "read-only" };

const struct codec ask_mode_codec = NAME_CODEC(ask_mode_names);
const struct codec session_mode_codec = NAME_CODEC(session_mode_names);

static const struct codec session_name_codec = OBJECT_CODEC(session_name,
	{ "session", FIELD(session_name, id), &codec_text, ALWAYS },
	{ "name", FIELD(session_name, name), &codec_text, OPTIONAL },
);
static const struct codec parents_codec = LIST_CODEC(session_name_codec);

const struct codec identity_codec = OBJECT_CODEC(identity,
	{ "session", FIELD(identity, self.id), &codec_text, ALWAYS },
	{ "uid", FIELD(identity, uid), &codec_u32, ALWAYS },
	{ "name", FIELD(identity, self.name), &codec_text, OPTIONAL },
	{ "parents", FIELD(identity, parents), &parents_codec, OPTIONAL },
);

const struct codec description_codec = OBJECT_CODEC(description,
	{ "profile", FIELD(description, profile), &codec_text, OPTIONAL },
	{ "workspace", FIELD(description, workspace), &codec_text, ALWAYS },
	{ "tmp", FIELD(description, tmp), &codec_text, ALWAYS },
	{ "command", FIELD(description, command), &codec_texts, ALWAYS },
	{ "lost", FIELD(description, lost), &codec_texts, ALWAYS },
	{ "limits", FIELD(description, limits), &limits_codec, OPTIONAL },
	{ "learn", FIELD(description, learn), &codec_flag, OPTIONAL },
	{ "credentials", FIELD(description, credentials), &credentials_codec, OPTIONAL },
	{ "roots", FIELD(description, roots), &codec_text, OPTIONAL },
);

const struct codec session_info_codec = OBJECT_CODEC(session_info,
	{ "session", FIELD(session_info, self.id), &codec_text, REQUIRED },
	{ "uid", FIELD(session_info, uid), &codec_u32, ALWAYS },
	{ "pid", FIELD(session_info, launcher), &codec_u32, ALWAYS },
	{ "cgroup", FIELD(session_info, cgroup), &codec_text, ALWAYS },
	{ "processes", FIELD(session_info, processes), &codec_u64, ALWAYS },
	{ "refusals", FIELD(session_info, refusals), &codec_u64, ALWAYS },
	{ "mode", FIELD(session_info, mode), &session_mode_codec, ALWAYS },
	{ "ask", FIELD(session_info, ask), &ask_mode_codec, ALWAYS },
	{ "ask_timeout", FIELD(session_info, ask_timeout), &codec_seconds, ALWAYS },
	{ "parent", FIELD(session_info, parent), &codec_text, OPTIONAL },
	{ "name", FIELD(session_info, self.name), &codec_text, OPTIONAL },
	{ NULL, FIELD(session_info, description), &description_codec, ALWAYS },
	{ "started", FIELD(session_info, started), &codec_time, ALWAYS },
);

const struct codec grant_codec =
	OBJECT_CODEC(grant,
	{ "class", FIELD(grant, class), &class_codec, ALWAYS },
	{ "target", FIELD(grant, target), &codec_text, ALWAYS },
	{ "source", FIELD(grant, source), &codec_text, ALWAYS },
	{ "time", FIELD(grant, time), &codec_time, OPTIONAL },
	{ "expires", FIELD(grant, expires), &codec_time, OPTIONAL },
	{ "lost", FIELD(grant, lost), &codec_texts, OPTIONAL },
);
const struct codec grants_codec = LIST_CODEC(grant_codec);

const struct codec session_view_codec = OBJECT_CODEC(session_view,
	{ NULL, FIELD(session_view, info), &session_info_codec, ALWAYS },
	{ "layers", FIELD(session_view, layers), &layers_codec, REQUIRED },
	{ "grants", FIELD(session_view, grants), &grants_codec, ALWAYS },
	{ "refused", FIELD(session_view, refused), &grants_codec, ALWAYS },
);

bool session_name_is_valid(const char *name)
{
	size_t length =
		strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-");

	return length && length <= SESSION_NAME_MAX && !name[length];
}

bool identity_is_nested_in(const struct identity *identity, const char *id)
{
	vec_foreach(parent, &identity->parents)
		if (streq(parent->id, id))
			return true;
	return false;
}
