#include "daemon/session/limits.h"

#include "base/timestamp.h"
#include "daemon/audit/refusals.h"

/* No kernel has more process ids, and it refuses a larger limit. */
#define PIDS_MAX (4 << 20)

static const struct {
	const char *name; /* also that of the controller */
	const char *events;
	const char *counter;
} kinds[LIMIT_KINDS] = {
	{ "memory", "memory.events.local", "\noom " },
	{ "pids", "pids.events", "\nmax " },
};

static json_int_t limit_of(const struct hosted *hosted, size_t kind)
{
	return json_integer_value(
		json_object_get(json_object_get(hosted->description, "limits"), kinds[kind].name));
}

static int limit_apply(const struct hosted *hosted, const char *name, json_int_t limit)
{
	_cleanup_free_ char *file = xasprintf("%s.max", name);
	const struct cgroup_tree *tree = &hosted->daemon->tree;
	bool memory = streq(name, "memory");
	_cleanup_free_ char *value =
		xasprintf("%lld", memory || limit < PIDS_MAX ? limit : PIDS_MAX);
	int r = cgroup_enable(tree, hosted->cgroup, name) ?:
			cgroup_write(tree, hosted->cgroup, file, value);

	if (r < 0 || !memory)
		return r;
	/* Otherwise the session would go on growing there. */
	r = cgroup_write(tree, hosted->cgroup, "memory.swap.max", "0");
	return r == -ENOENT ? 0 : r;
}

int limits_apply(struct hosted *hosted, struct diag *diag)
{
	for (size_t kind = 0; kind < LIMIT_KINDS; kind++) {
		const char *name = kinds[kind].name;
		int r = limit_of(hosted, kind) ? limit_apply(hosted, name, limit_of(hosted, kind)) :
						 0;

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
	const char *line = pread(fd, text + 1, sizeof(text) - 2, 0) < 0 ?
				   NULL :
				   strstr(text, kinds[kind].counter);

	return line ? strtoull(line + strlen(kinds[kind].counter), NULL, 10) : 0;
}

void limits_report(struct hosted *hosted)
{
	struct limit_watches *watches = &hosted->limits;

	for (size_t kind = 0; kind < LIMIT_KINDS; kind++) {
		uint64_t count;

		if (!watches->sources[kind])
			continue;
		count = counter_read(sd_event_source_get_io_fd(watches->sources[kind]), kind);
		if (count <= watches->seen[kind])
			continue;
		audit_record(hosted, "limit",
			     json_pack("{ss sI sI}", "limit", kinds[kind].name, "value",
				       limit_of(hosted, kind), "count",
				       (json_int_t)(count - watches->seen[kind])));
		watches->seen[kind] = count;
	}
}

static int on_pause_over(sd_event_source *source, uint64_t due, void *context)
{
	struct hosted *hosted = context;

	for (size_t kind = 0; kind < LIMIT_KINDS; kind++)
		if (hosted->limits.sources[kind])
			sd_event_source_set_enabled(hosted->limits.sources[kind], SD_EVENT_ON);
	return 0;
}

/* A fork bomb gets one record a second. */
static int on_events(sd_event_source *source, int fd, uint32_t events, void *context)
{
	struct hosted *hosted = context;

	limits_report(hosted);
	sd_event_source_set_enabled(source, SD_EVENT_OFF);
	daemon_set_timer(hosted->daemon, &hosted->limits.pause, timestamp_boot() + USEC_PER_SEC,
			 on_pause_over, hosted);
	return 0;
}

void limits_watch(struct hosted *hosted)
{
	struct daemon *daemon = hosted->daemon;

	for (size_t kind = 0; kind < LIMIT_KINDS; kind++) {
		sd_event_source **source = &hosted->limits.sources[kind];
		_cleanup_close_ int fd = -1;
		int r;

		if (!limit_of(hosted, kind) || *source)
			continue;
		fd = cgroup_open(&daemon->tree, hosted->cgroup, kinds[kind].events);
		r = fd < 0 ? fd :
			     sd_event_add_io(daemon->loop, source, fd, EPOLLPRI, on_events, hosted);
		if (r < 0) {
			daemon_warn(r, "cannot watch the limits of session %s", hosted->id);
			continue;
		}
		hosted->limits.seen[kind] = counter_read(TAKE_FD(fd), kind);
		sd_event_source_set_io_fd_own(*source, true);
	}
}

void limits_clear(struct hosted *hosted)
{
	for (size_t kind = 0; kind < LIMIT_KINDS; kind++)
		sd_event_source_disable_unref(hosted->limits.sources[kind]);
	sd_event_source_disable_unref(hosted->limits.pause);
	hosted->limits = (struct limit_watches){ 0 };
}
