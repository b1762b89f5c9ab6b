#include "explain/judge.h"

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>

#include "base/path.h"
#include "base/shell.h"
#include "compile/compile.h"
#include "config/patterns/address.h"
#include "config/patterns/environment.h"
#include "explain/typed.h"
#include "proto/wire.h"
#include "rules/command.h"
#include "shared/device.h"
#include "table/matcher.h"
#include "table/query.h"

int judge_init(const struct policy *policy, struct judge *ret, struct diag *diag)
{
	int r;

	*ret = (struct judge){ .policy = policy };
	r = mounts_load(MOUNTS_SELF, &ret->mounts);
	if (r < 0)
		return diag_set_errno(diag, r, "cannot read " MOUNTS_SELF);
	return policy_compile(policy, &ret->table, diag);
}

void judge_clear(struct judge *judge)
{
	table_clear(&judge->table);
	mounts_clear(&judge->mounts);
}

static struct finding always_free(const char *what)
{
	return (struct finding){ .verdict = VERDICT_ALLOW, .reason = REASON_FREE, .fixed = what };
}

static struct finding always_denied(enum reason reason, const char *what)
{
	return (struct finding){ .verdict = VERDICT_DENY, .reason = reason, .fixed = what };
}

static struct finding decided(const struct judge *judge, enum access_class class, __u32 decision)
{
	const struct rule *rule = policy_rule_of(judge->policy, decision);
	enum reason reason = REASON_POLICY;

	if (!rule)
		return (struct finding){ DECISION_VERDICT(decision), REASON_DEFAULT,
					 .class = class };
	if (DECISION_RANK(decision) == RANK_CLOSED)
		return (struct finding){ VERDICT_DENY, REASON_CLOSED, rule->class, rule,
					 .fixed = rule->why };
	if (DECISION_RANK(decision) == RANK_FREE)
		reason = REASON_FREE;
	else if (rule->effect == EFFECT_QUIET)
		reason = REASON_QUIET;
	return (struct finding){ DECISION_VERDICT(decision), reason, rule->class, .rule = rule };
}

static bool opens_nothing;

void judge_open_nothing(void)
{
	opens_nothing = true;
}

static bool ignores_case(const struct judge *judge, const char *directory)
{
	static const char *const per_directory[] = { "ext4", "f2fs", "tmpfs", "bcachefs",
						     "overlay" };
	const struct mount *mount = mounts_find(&judge->mounts, directory);
	_cleanup_close_ int fd = -1;
	int flags = 0;

	if (opens_nothing || !mount || name_index(per_directory, mount->type) < 0)
		return mount && mount_ignores_case(mount);
	fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return fd >= 0 && ioctl(fd, FS_IOC_GETFLAGS, &flags) == 0 && (flags & FS_CASEFOLD_FL);
}

/* Returns false for a name that may stand for another, in a directory that ignores case. */
static bool find_folding(const struct judge *judge, const char *path, bool *folded)
{
	bool here = false;

	for (const char *name = path; *name;) {
		_cleanup_free_ char *parent = xstrndup(path, name - path ?: 1);
		const struct mount *mount = mounts_find(&judge->mounts, parent);

		if (mount && mount_ignores_case(mount) &&
		    query_is_alias(name + 1, strcspn(name + 1, "/")))
			return false;
		/* A directory that is yet to be made will inherit the flag. */
		if (access(parent, F_OK) == 0)
			here = ignores_case(judge, parent);
		*folded |= here;
		for (name++; *name && *name != '/'; name++)
			if (here && !isascii(*name))
				return false;
	}
	return true;
}

/* The kernel counts components from the root of the file's own filesystem. */
static bool is_too_deep(const struct judge *judge, const char *path)
{
	const struct mount *mount = mounts_find(&judge->mounts, path);
	_cleanup_free_ char *inside = NULL;
	size_t depth = 0;

	if (!mount)
		return false;
	inside = path_extend(mount->root, path_below(path, mount->point));
	for (const char *at = inside; *at; at++)
		depth += *at == '/';
	return depth > PATH_MAX_DEPTH;
}

static struct finding judge_by_policy(const struct judge *judge, enum access_class class,
				      const char *path, bool directory)
{
	_cleanup_(strv_clear) struct strv names = { 0 };
	struct query_file file = { .directory = directory };
	struct stat st;
	__u32 decision;

	if (is_too_deep(judge, path))
		return always_denied(REASON_TOO_DEEP, "the path has more than 256 components");
	mounts_names(&judge->mounts, path, &names);
	file.names = names;
	if (!names.count)
		return always_denied(REASON_UNKNOWN_MOUNT, "no mount shows this file");
	if (!find_folding(judge, path, &file.folded))
		return always_denied(REASON_UNFOLDABLE_NAME,
				     "a name that may stand for another, where case is ignored");
	if (!query_place(&judge->table, &file, &(struct place){ 0 }))
		return always_denied(
			REASON_TOO_MANY_NAMES,
			"bind mounts give the file too many names, or its path begins too many rules");

	/* A session that writes a file which is not there yet makes it. */
	if (lstat(path, &st) == 0)
		file.is_private = mode_is_private(st.st_mode);
	else
		file.is_own = class == CLASS_WRITE && errno == ENOENT;
	decision = query_path(&judge->table, class, &file);
	if (class != CLASS_CONNECT && !decision_allows(decision) &&
	    decision == query_path(&judge->table, CLASS_READ, &file))
		class = CLASS_READ;
	return decided(judge, class, decision);
}

/* The entry of a process's directory that a path in /proc lies in, "" for that directory. */
static const char *process_entry(const struct mount *mount, const char *path, bool *own)
{
	const char *inside = streq(mount->type, "proc") ? path_below(path, mount->point) : NULL;
	const char *entry;

	if (!inside || !*inside || !streq(mount->root, "/"))
		return NULL;
	entry = path_below(inside, "/self") ?: path_below(inside, "/thread-self");
	*own = entry;
	if (!entry && isdigit((unsigned char)inside[1]))
		entry = strchrnul(inside + 1, '/');
	return entry;
}

static struct finding judge_file(const struct judge *judge, const struct access *access)
{
	static const char *const kernel_types[] = { "cgroup", "cgroup2", "bpf" };
	const struct mount *mount = mounts_find(&judge->mounts, access->target);
	enum access_class class = access->class;
	bool own = false;
	const char *entry = mount ? process_entry(mount, access->target, &own) : NULL;
	struct stat st;

	if (entry && own && class != CLASS_EXEC)
		return always_free("a session's own /proc entries and standard streams");
	if (entry && (class == CLASS_WRITE || streq(entry, "/environ") || streq(entry, "/mem")))
		return always_denied(REASON_CLOSED, "a process outside the session");
	if (class == CLASS_WRITE && mount && name_index(kernel_types, mount->type) >= 0)
		return always_denied(REASON_CLOSED, "cgroups and BPF objects hold the sandbox up");

	if (class != CLASS_EXEC && lstat(access->target, &st) == 0 &&
	    (S_ISCHR(st.st_mode) || S_ISBLK(st.st_mode))) {
		if (S_ISCHR(st.st_mode) &&
		    device_number_is_free(MKDEV(major(st.st_rdev), minor(st.st_rdev))))
			return always_free("a harmless device");
		/* An ioctl changes a device through a descriptor that is only for reading. */
		class = CLASS_WRITE;
	}
	return judge_by_policy(judge, class, access->target, access->directory);
}

static struct finding judge_socket(const struct judge *judge, const char *name)
{
	if (*name == KEY_ABSTRACT)
		return decided(judge, CLASS_CONNECT, query_abstract(&judge->table, name + 1));
	if (streq(name, CONTROL_SOCKET))
		return always_denied(REASON_CLOSED, "the socket that controls sessions");
	if (streq(name, SESSION_SOCKET))
		return always_free("the socket that serves sessions");
	if (streq(name, ACCOUNTS_SOCKET))
		return always_free("the socket that names users and groups");
	return judge_by_policy(judge, CLASS_CONNECT, name, false);
}

static int judge_address(const struct judge *judge, const char *text, struct finding *ret,
			 struct diag *diag)
{
	struct address_ranges ranges;
	int r = address_parse(text, &ranges, diag);

	if (r < 0)
		return r;
	if (ranges.at[0].first_port != ranges.at[0].last_port || *ranges.name == '*' ||
	    (!*ranges.name && ranges.at[ranges.count - 1].prefix_bits != 128))
		return diag_fix(diag, diag_set(diag, -EINVAL, "not a single destination"),
				"name one host and one port, such as example.org:443");
	if (*ranges.name) {
		*ret = decided(judge, CLASS_CONNECT,
			       query_name(&judge->table, ranges.name, ranges.at[0].first_port,
					  !ranges.at[0].tcp));
		return 0;
	}

	for (size_t i = 0; i < ranges.count; i++) {
		struct destination destination = { .port = ranges.at[i].first_port,
						   .udp = !ranges.at[i].tcp };
		struct finding finding;

		memcpy(destination.address, ranges.at[i].address, sizeof(destination.address));
		finding = decided(judge, CLASS_CONNECT,
				  query_destination(&judge->table, &destination));
		if (i == 0 || finding.verdict < ret->verdict)
			*ret = finding;
	}
	return 0;
}

static int judge_port(const struct judge *judge, const char *text, struct finding *ret,
		      struct diag *diag)
{
	struct address_range range;
	int r = address_parse_ports(text, &range, diag);

	if (r < 0)
		return r;
	if (range.first_port != range.last_port)
		return diag_fix(diag, diag_set(diag, -EINVAL, "not a single port"),
				"name one, such as 3000");
	*ret = decided(judge, CLASS_LISTEN,
		       query_listen(&judge->table, range.first_port, !range.tcp));
	return 0;
}

/* A program that is not installed is judged by the name that was given. */
static int judge_command(const struct judge *judge, const char *text, struct finding *ret,
			 struct diag *diag)
{
	_cleanup_(access_clear) struct access real = { 0 };
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	_cleanup_(strv_clear) struct strv words = { 0 };
	_cleanup_free_ char *arguments = NULL, *directory = NULL, *whole = NULL;
	int r = shell_split(text, SHELL_LITERAL, &words, diag);

	if (r < 0 || !words.count)
		return r ?: diag_set(diag, -EINVAL, "the command is empty");
	access_resolve(CLASS_EXEC, words.at[0], &real, &ignored);
	arguments = command_encode(words.at + 1, words.count - 1);
	directory = command_encode_directory(words.at[0]);
	whole = xasprintf("%s%s", arguments, directory);
	*ret = decided(judge, CLASS_COMMAND,
		       query_command(&judge->table, basename(words.at[0]),
				     basename(real.target ?: words.at[0]), whole));
	return 0;
}

int judge_access(const struct judge *judge, const struct access *access, struct finding *ret,
		 struct diag *diag)
{
	const char *target = access->target, *socket = startswith(target, "unix:");
	enum access_class class = access->class;

	if (class == CLASS_LISTEN)
		return judge_port(judge, target, ret, diag);
	if (class == CLASS_COMMAND)
		return judge_command(judge, target, ret, diag);
	if (class == CLASS_CONNECT && !socket)
		return judge_address(judge, target, ret, diag);

	if (class == CLASS_ENV)
		*ret = decided(judge, class,
			       environment_decide(judge->policy, target, getenv(target)));
	else if (class == CLASS_CONNECT && (*socket == '/' || *socket == KEY_ABSTRACT))
		*ret = judge_socket(judge, socket);
	else if (*target == '/')
		*ret = judge_file(judge, access);
	else
		return diag_set(diag, -EINVAL, "'%s' has no path that a rule could name", target);
	return 0;
}
