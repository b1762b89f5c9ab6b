#include "daemon/session/limits.h"

#include "base/timestamp.h"

/* No kernel has more process ids, and it refuses a larger limit. */
#define PIDS_MAX (4 << 20)

static const struct {
	const char *events;
	const char *counter;
} kinds[LIMIT_KINDS] = {
	{ "memory.events.local", "\noom " },
	{ "pids.events", "\nmax " },
};

static int limit_apply(const struct session *session, const char *name, uint64_t limit)
{
	_cleanup_free_ char *file = xasprintf("%s.max", name);
	const struct cgroup_tree *tree = session->sessions->tree;
	bool memory = streq(name, "memory");
	_cleanup_free_ char *value =
		xasprintf("%" PRIu64, memory || limit < PIDS_MAX ? limit : PIDS_MAX);
	int r = cgroup_enable(tree, session->cgroup, name) ?:
			cgroup_write(tree, session->cgroup, file, value);

	if (r < 0 || !memory)
		return r;
	/* Otherwise the session would go on growing in swap. */
	r = cgroup_write(tree, session->cgroup, "memory.swap.max", "0");
	return r == -ENOENT ? 0 : r;
}

int limits_apply(struct session *session, struct diag *diag)
{
	for (size_t kind = 0; kind < LIMIT_KINDS; kind++) {
		const char *name = limit_names[kind];
		uint64_t limit = session->description.limits[kind];
		int r = limit ? limit_apply(session, name, limit) : 0;

		if (r < 0)
			return diag_fix(
				diag, diag_set_errno(diag, r, "cannot enforce limits.%s", name),
				"remove the limit, or boot with the %s controller in cgroup v2",
				name);
	}
	return 0;
}

static uint64_t counter_read(int fd, size_t kind)
{
	char text[256] = "\n";
	const char *line = NULL;

	if (pread(fd, text + 1, sizeof(text) - 2, 0) >= 0)
		line = strstr(text, kinds[kind].counter);
	return line ? strtoull(line + strlen(kinds[kind].counter), NULL, 10) : 0;
}

void limits_report(struct session *session)
{
	struct limit_watches *watches = &session->limits;

	for (size_t kind = 0; kind < LIMIT_KINDS; kind++) {
		struct record record = { .event = RECORD_LIMIT,
					 .limit = { kind, session->description.limits[kind] } };
		sd_event_source *source = watches->sources[kind];
		uint64_t count = source ? counter_read(sd_event_source_get_io_fd(source), kind) : 0;

		if (count <= watches->seen[kind])
			continue;
		record.count = count - watches->seen[kind];
		session_record(session, &record);
		watches->seen[kind] = count;
	}
}

static void on_pause_over(void *context)
{
	struct session *session = context;

	for (size_t kind = 0; kind < LIMIT_KINDS; kind++)
		if (session->limits.sources[kind])
			sd_event_source_set_enabled(session->limits.sources[kind], SD_EVENT_ON);
}

/* A fork bomb gets one record a second. */
static int on_events(sd_event_source *source, int fd, uint32_t events, void *context)
{
	struct session *session = context;

	limits_report(session);
	sd_event_source_set_enabled(source, SD_EVENT_OFF);
	timer_set(&session->limits.pause, timestamp_boot() + USEC_PER_SEC, on_pause_over, session);
	return 0;
}

void limits_watch(struct session *session)
{
	for (size_t kind = 0; kind < LIMIT_KINDS; kind++) {
		sd_event_source **source = &session->limits.sources[kind];
		int fd, r;

		if (!session->description.limits[kind] || *source)
			continue;
		fd = cgroup_open(session->sessions->tree, session->cgroup, kinds[kind].events);
		r = fd < 0 ? fd : loop_watch(source, fd, EPOLLPRI, on_events, session);
		if (r < 0)
			loop_warn(r, "cannot watch the limits of session %s", session->id);
		else
			session->limits.seen[kind] = counter_read(fd, kind);
	}
}

void limits_clear(struct session *session)
{
	for (size_t kind = 0; kind < LIMIT_KINDS; kind++)
		sd_event_source_disable_unref(session->limits.sources[kind]);
	timer_clear(&session->limits.pause);
}
