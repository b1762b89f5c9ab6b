#include "daemon/session/state.h"

#include <sys/mman.h>

#include "base/io.h"
#include "base/timestamp.h"
#include "daemon/session/grants.h"
#include "daemon/session/migrate.h"
#include "proto/message.h"

/*
 * Add a step to migrate.c with each new version. Raise ABI_VERSION too: the package then knows that
 * going back would end sessions.
 */
#define STATE_VERSION 8
/* A session that only wraps a short command has ended by then. */
#define SHARE_AFTER_USEC (USEC_PER_SEC / 2)

static const struct codec entry_codec = OBJECT_CODEC(session_grant,
	{ "rule", FIELD(session_grant, rule), &rule_codec, REQUIRED },
	{ "grant", FIELD(session_grant, grant), &grant_codec, REQUIRED },
	{ "deadline", FIELD(session_grant, deadline), &codec_u64, REQUIRED },
	{ "digest", FIELD(session_grant, digest), &codec_bits, REQUIRED },
	{ "in_force", FIELD(session_grant, in_force), &codec_flag, REQUIRED },
);
static const struct codec entries_codec = LIST_CODEC(entry_codec);

/* The policies are attached to the file, as to a message. */
static const struct codec state_codec = OBJECT_CODEC(session,
	{ "name", FIELD(session, name), &codec_text, OPTIONAL },
	{ "uid", FIELD(session, uid), &codec_u32, REQUIRED },
	{ "gid", FIELD(session, launcher.gid), &codec_u32, REQUIRED },
	{ "launcher", FIELD(session, launcher.pid), &codec_u32, REQUIRED },
	{ "token", FIELD(session, launcher.token), &codec_u64, REQUIRED },
	{ "weight", FIELD(session, weight), &codec_u64, REQUIRED },
	{ "description", FIELD(session, description), &description_codec, REQUIRED },
	{ "started", FIELD(session, started), &codec_u64, REQUIRED },
	{ "grants", offsetof(struct session, grants), sizeof(struct strv), &entries_codec, OPTIONAL },
	{ "refused", offsetof(struct session, refused), sizeof(struct strv), &entries_codec, OPTIONAL },
	{ "wanted_mode", FIELD(session, mode), &session_mode_codec, REQUIRED },
	{ "pinned", FIELD(session, mode_is_pinned), &codec_flag, REQUIRED },
	{ "ask", FIELD(session, ask), &ask_mode_codec, REQUIRED },
	{ "ask_timeout", FIELD(session, ask_timeout), &codec_u64, REQUIRED },
	{ "revision", FIELD(session, tables.revision), &codec_u64, REQUIRED },
	{ "managed_digest", FIELD(session, managed.digest), &managed_digest_codec, OPTIONAL },
	{ "managed", FIELD(session, managed.latest), &managed_policy_codec, OPTIONAL },
);

int state_write_json(const char *path, mode_t mode, json_t *json)
{
	_cleanup_free_ char *line = json_line(json);

	json_decref(json);
	return io_replace_file(path, mode, line, strlen(line));
}

static char *state_path(const struct session *session)
{
	return xasprintf("%s/%s", session->sessions->directory, session->id);
}

int state_save(const struct session *session)
{
	json_auto_t *state = json_pack("{si}", "v", STATE_VERSION);
	_cleanup_free_ char *path = state_path(session);
	_cleanup_(buf_clear) struct buf text = { 0 };
	int r;

	codec_encode_into(&state_codec, session, state);
	session_policies_attach(&session->policies, &text, state);
	message_finish(&text, state);
	r = io_replace_file(path, 0600, text.at, text.count);
	if (r < 0) {
		loop_warn(r, "cannot save session %s, so a restart would end it", session->id);
		/* The older file would bring back what has been revoked since. */
		unlink(path);
	}
	return r;
}

/* A state file is replaced and never changed, and a mapping keeps the one that it was made of. */
static void state_share(void *context)
{
	_cleanup_(buf_clear) struct buf expected = { 0 }, saved = { 0 };
	struct session *session = context;
	_cleanup_free_ char *path = state_path(session);
	_cleanup_close_ int fd = open(path, O_RDONLY | O_CLOEXEC);
	json_auto_t *members = json_object();
	size_t length;
	char *view;

	session_policies_attach(&session->policies, &expected, members);
	message_finish(&expected, members);
	length = message_line_start(expected.at, expected.count);
	if (fd < 0 || io_read_fd(fd, SIZE_MAX, &saved) < 0 || saved.count < length ||
	    memcmp(saved.at, expected.at, length) != 0)
		return;
	view = mmap(NULL, length, PROT_READ, MAP_SHARED, fd, 0);
	if (view == MAP_FAILED)
		return;
	session->state.view = (struct iovec){ view, length };
	session_policies_borrow_texts(&session->policies, &expected, members, view);
}

void state_share_later(struct session *session)
{
	timer_within(&session->state.timer, SHARE_AFTER_USEC, state_share, session);
}

void state_clear(struct session *session)
{
	timer_clear(&session->state.timer);
	if (session->state.view.iov_base)
		munmap(session->state.view.iov_base, session->state.view.iov_len);
}

int state_load(struct session *session)
{
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	_cleanup_free_ char *path = state_path(session);
	_cleanup_(buf_clear) struct buf text = { 0 };
	json_auto_t *state = NULL;
	size_t start;

	if (io_read_file(AT_FDCWD, path, SIZE_MAX, &text) < 0)
		return -ENOENT;
	start = message_line_start(text.at, text.count);
	if (start < text.count)
		state = json_loadb(text.at + start, text.count - start, 0, NULL);
	migrate_state(state);
	if (json_integer_value(json_object_get(state, "v")) != STATE_VERSION)
		return -EINVAL;
	if (codec_decode(&state_codec, state, session) < 0) {
		/* These may have entries that are only half filled. */
		codec_clear(&entries_codec, &session->grants);
		codec_clear(&entries_codec, &session->refused);
		return -EINVAL;
	}
	session->managed.digest[MANAGED_DIGEST_LENGTH] = '\0';
	session_weigh_grants(session);
	if (session_policies_detach(text.at, text.count, state, &session->policies, &ignored) < 0)
		return -EINVAL;
	return session->policies.has_layer[LAYER_OWN] ? 0 : -EINVAL;
}

void state_remove(const struct session *session)
{
	_cleanup_free_ char *path = state_path(session);

	unlink(path);
}
