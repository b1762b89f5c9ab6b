/* Only names are read, and never the files, any of which a user could stall. */
#include "daemon/managed/descriptors.h"

#include <fnmatch.h>
#include <sys/xattr.h>

#include "base/io.h"
#include "base/timestamp.h"
#include "daemon/audit/repeats.h"
#include "daemon/session/envelope.h"
#include "daemon/session/layers.h"
#include "shared/device.h"
#include "table/query.h"

#define MAX_DESCRIPTORS 1024
#define DELETED " (deleted)"

struct descriptor {
	int number;
	unsigned long flags;
	char name[PATH_MAX + sizeof(DELETED)];
	bool reaches_out; /* Where it leads cannot be told from here. */
};

struct inspection {
	struct audit *audit;
	struct session *session;
	pid_t pid;
	size_t end; /* The layers below this number judge. */
	int directory;
	bool saw_connection;
};

/* A terminal is free too, as the session that is launched on one may use it. */
static bool name_is_free(const char *name)
{
#define AS_PATH(name, major, minor) "/dev/" name,
	static const char *const patterns[] = { "/dev/tty[0-9]*",     "/dev/pts/*",
						"/dev/console",	      "/dev/hvc[0-9]",
						"/dev/ttyS[0-9]",     "/memfd:*",
						FREE_DEVICES(AS_PATH) };

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if (fnmatch(patterns[i], name, FNM_PATHNAME) == 0)
			return true;
	return *name != '/';
}

/* A standard stream may be a unix socket, and one more is the connection to this daemon. */
static bool socket_reaches_out(struct inspection *inspection, const struct descriptor *descriptor,
			       const char *link)
{
	char protocol[32] = "";

	if (getxattr(link, "system.sockprotoname", protocol, sizeof(protocol) - 1) < 0 ||
	    !startswith(protocol, "UNIX"))
		return true;
	if (descriptor->number <= STDERR_FILENO)
		return false;
	if (inspection->saw_connection || !(descriptor->flags & O_CLOEXEC))
		return true;
	inspection->saw_connection = true;
	return false;
}

static int descriptor_read(struct inspection *inspection, const char *number,
			   struct descriptor *ret)
{
	_cleanup_close_ int handle = openat(inspection->directory, number, O_PATH | O_CLOEXEC);
	_cleanup_free_ char *link = xasprintf("/proc/self/fd/%d", handle);
	_cleanup_free_ char *info = xasprintf("../fdinfo/%s", number);
	_cleanup_(buf_clear) struct buf text = { 0 };
	const char *flags;
	ssize_t length;

	*ret = (struct descriptor){ .number = (int)strtol(number, NULL, 10) };
	length = handle < 0 ? -1 : readlink(link, ret->name, sizeof(ret->name) - 1);
	if (length < 0 || io_read_file(inspection->directory, info, 1 << 20, &text) < 0 ||
	    !(flags = strstr(text.at, "flags:")))
		return -EBADF;
	ret->flags = strtoul(flags + strlen("flags:"), NULL, 8);
	if (length > (ssize_t)strlen(DELETED) &&
	    streq(ret->name + length - strlen(DELETED), DELETED))
		ret->name[length - strlen(DELETED)] = '\0';
	ret->reaches_out =
		streq(ret->name, "anon_inode:[io_uring]") ||
		(startswith(ret->name, "socket:") && socket_reaches_out(inspection, ret, link));
	return 0;
}

/* A socket's peer is unknown, so the first rule that could have refused a connection counts. */
static __u32 policy_decide_unknown_peer(const struct policy *policy)
{
	for (size_t i = 0; i < policy->rules.count; i++) {
		const struct rule *rule = &policy->rules.at[i];

		if (rule->class == CLASS_CONNECT &&
		    (rule->effect == EFFECT_DENY || rule->effect == EFFECT_ASK))
			return DECISION(RANK_DENY, VERDICT_DENY, i + 1);
	}
	return DECISION(RANK_DEFAULT, policy->defaults[CLASS_CONNECT], 0);
}

/* Only a stat could say whether the file is a directory, so it has to pass as either. */
static __u32 table_decide_name(const struct mounts *mounts, const struct table *table,
			       enum access_class class, const char *name)
{
	_cleanup_(strv_clear) struct strv names = { 0 };

	mounts_names(mounts, name, &names);
	return decision_stricter(
		query_path(table, class, &(struct query_file){ .names = names }),
		query_path(table, class,
			   &(struct query_file){ .names = names, .directory = true }));
}

static void descriptor_record(const struct inspection *inspection, const char *target,
			      struct refusal refusal)
{
	_cleanup_(buf_clear) struct buf bytes = { 0 };
	struct event event = { .boot_time = timestamp_boot() * 1000,
			       .refusal = refusal,
			       .pid = inspection->pid,
			       .repeat_index = EVENT_UNCOUNTED,
			       .target.length = strlen(target) };

	buf_add(&bytes, &event, sizeof(event));
	buf_add_str(&bytes, target);
	repeats_take_event(inspection->audit, inspection->session, (const void *)bytes.at,
			   bytes.count);
}

static int descriptor_judge(const struct inspection *inspection,
			    const struct descriptor *descriptor, struct diag *diag)
{
	const struct session *session = inspection->session;
	struct refusal refusal = { .kind = TARGET_TEXT, .operation = OP_RECEIVE };

	if (!descriptor->reaches_out &&
	    (name_is_free(descriptor->name) || descriptor->flags & O_PATH))
		return 0;
	refusal.class = (descriptor->flags & O_ACCMODE) == O_RDONLY ? CLASS_READ : CLASS_WRITE;
	if (descriptor->reaches_out)
		refusal.class = CLASS_CONNECT;
	for (refusal.layer = FIRST_MANAGED_LAYER; refusal.layer < inspection->end;
	     refusal.layer++) {
		const struct table *table = envelope_table(session, refusal.layer);
		struct layer layer;

		if (!table || !session_base_layer(session, refusal.layer, timestamp_boot(), &layer))
			continue;
		refusal.decision = descriptor->reaches_out ?
					   policy_decide_unknown_peer(&layer.policy) :
					   table_decide_name(inspection->audit->mounts, table,
							     refusal.class, descriptor->name);
		if (decision_allows(refusal.decision))
			continue;
		descriptor_record(inspection, descriptor->name, refusal);
		if (layer.kind == LAYER_MONITOR)
			continue;
		diag_set(diag, -EACCES, "the managed policy does not let descriptor %d in: %s %s",
			 descriptor->number, class_names[refusal.class], descriptor->name);
		return diag_fix(diag, -EACCES, "launch without it");
	}
	return 0;
}

static bool session_is_managed(const struct session *session)
{
	for (size_t i = FIRST_MANAGED_LAYER; i < LEARNING_LAYER; i++)
		if (envelope_table(session, i))
			return true;
	return false;
}

int descriptors_check(struct audit *audit, struct session *session, pid_t pid, bool monitors,
		      struct diag *diag)
{
	_cleanup_free_ char *path = xasprintf("/proc/%d/fd", pid);
	struct inspection inspection = { .audit = audit,
					 .session = session,
					 .pid = pid,
					 .end = monitors ? LEARNING_LAYER : FIRST_WATCHING_LAYER };
	_cleanup_(closedirp) DIR *directory = NULL;
	const struct dirent *entry;
	size_t count = 0;
	int r = 0;

	/* A nested session can bring only descriptors that its parent had already. */
	if (session->parent || !session_is_managed(session))
		return 0;
	directory = opendir(path);
	if (!directory)
		return diag_set_errno(diag, -errno,
				      "cordond cannot list the command's descriptors");
	inspection.directory = dirfd(directory);
	while (r == 0 && (entry = readdir(directory))) {
		struct descriptor descriptor;

		if (entry->d_name[0] == '.')
			continue;
		if (++count > MAX_DESCRIPTORS ||
		    descriptor_read(&inspection, entry->d_name, &descriptor) < 0) {
			diag_set(diag, -EBADF, "cordond cannot judge descriptor %s", entry->d_name);
			return diag_fix(diag, -EBADF, "launch without it");
		}
		r = descriptor_judge(&inspection, &descriptor, diag);
	}
	return r;
}
