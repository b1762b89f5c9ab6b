#include "daemon/session/session.h"

const struct codec managed_digest_codec = { CODEC_BYTES, .size = MANAGED_DIGEST_LENGTH + 1 };

struct session *session_new(struct sessions *sessions, struct session *parent)
{
	struct session *session = xcalloc(1, sizeof(*session));

	session->sessions = sessions;
	session->parent = parent;
	session->launcher.pidfd = -1;
	if (parent)
		parent->children++;
	vec_push(&sessions->all, session);
	return session;
}

struct session *sessions_find_by_cgroup(const struct sessions *sessions, __u64 id)
{
	sessions_foreach(session, sessions)
		if (id && session->entry.id == id)
			return session;
	return NULL;
}

struct session *sessions_find(const struct sessions *sessions, uid_t uid, const char *id_or_name)
{
	struct session *own = NULL, *others = NULL;
	bool ambiguous = false;

	sessions_foreach(session, sessions) {
		if (session->phase == SESSION_COMPILING || (uid && session->uid != uid))
			continue;
		if (streq(session->id, id_or_name))
			return session;
		if (!session->name || !streq(session->name, id_or_name))
			continue;
		if (session->uid == uid) {
			own = session;
		} else {
			ambiguous |= others && others->uid != session->uid;
			others = session;
		}
	}
	return own ?: ambiguous ? NULL : others;
}

size_t session_depth(const struct session *session)
{
	return session ? 1 + session_depth(session->parent) : 0;
}

const struct session *session_outermost(const struct session *session)
{
	return session->parent ? session_outermost(session->parent) : session;
}

const struct session *session_learner(const struct session *session)
{
	return !session || session->description.learn ? session : session_learner(session->parent);
}

const struct session *session_vetter(const struct session *session)
{
	const struct session *vetter = NULL;

	for (; session; session = session->parent)
		if (session->policies.watched.rules.count)
			vetter = session;
	return vetter;
}

bool session_encloses(const struct session *outer, const struct session *inner)
{
	return inner && (inner == outer || session_encloses(outer, inner->parent));
}

struct identity session_identity(const struct session *session,
				 struct session_name parents[static SESSION_MAX_DEPTH])
{
	size_t count = session_depth(session->parent), place = count;

	for (struct session *at = session->parent; at; at = at->parent)
		parents[--place] = (struct session_name){ at->id, at->name };
	return (struct identity){ { (char *)session->id, session->name },
				  session->uid,
				  { parents, count, count } };
}

size_t session_count_processes(const struct session *session)
{
	_cleanup_free_ char *run = xasprintf("%s/" CGROUP_RUN, session->cgroup);

	return cgroup_count_processes(session->sessions->tree, run);
}

void session_put_answer(const struct session *session, const struct answer_key *key,
			const struct answer_entry *answer)
{
	int r = maps_put_answer(session->sessions->maps, key, answer);

	if (r < 0)
		loop_warn(r, "cannot leave an answer for session %s", session->id);
	__atomic_store_n(&session_envelope(session)->has_answers, true, __ATOMIC_SEQ_CST);
}

int session_prepare_held_cgroup(struct session *session)
{
	_cleanup_free_ char *name = xasprintf("%s/" CGROUP_HELD, session->cgroup);
	const struct cgroup_tree *tree = session->sessions->tree;
	const struct maps *maps = session->sessions->maps;
	__u64 id;
	int r;

	if (session->held_cgroup)
		return 0;
	r = cgroup_create(tree, name);
	if (r < 0 && r != -EEXIST)
		return r;
	id = cgroup_id(tree, name);
	r = cgroup_write(tree, name, "cgroup.type", "threaded");
	r = r ?: cgroup_write(tree, name, "cgroup.freeze", "1");
	/* Replacing an entry could show a running program the memory of another. */
	if (r == 0 && maps_get_session(maps, id, &(struct session_entry){ 0 }) < 0)
		r = maps_put_session(maps, id, &session->entry);
	if (r == 0)
		session->held_cgroup = id;
	return r;
}
