/* What learn makes of accesses. Its output is loaded and judged as any policy is. */
#include "base/io.h"
#include "base/path.h"
#include "cli/learn/learn.h"
#include "config/layers/launch.h"
#include "support/playground.h"
#include "support/rows.h"
#include "support/sample.h"

#define HOME "/home/alice"
#define TMP "/tmp/" SESSION_TMP_PREFIX "Ab12Cd"

/* An access is "CLASS TARGET". A final '/' marks a directory, and a final '+' what was made. */
static const struct row {
	const char *name, *accesses, *rules;
	bool reads_are_closed;
} rows[] = {
	{ "nothing", "", "", false },
	{ "a file's directory", "write ~/out/obj/a.o|write ~/out/obj/b.o", "write ~/out/obj|",
	  false },
	{ "a directory that was made", "write ~/out/+|write ~/out/a/b/c", "write ~/out|", false },
	{ "few neighbours stay apart", "write ~/src/a/x|write ~/src/b/x",
	  "write ~/src/a|write ~/src/b|", false },
	{ "many merge", "write ~/o/a/x|write ~/o/b/x|write ~/o/c/x|write ~/o/d/e/x", "write ~/o|",
	  false },
	{ "but not into home", "write ~/a|write ~/b/x|write ~/c|write ~/d",
	  "write ~/a|write ~/b|write ~/c|write ~/d|", false },
	{ "nor around the workspace", "write ~/p/a/x|write ~/p/b/x|write ~/p/c/x|write ~/p/d",
	  "write ~/p/a|write ~/p/b|write ~/p/c|write ~/p/d|", false },
	{ "a program's cache", "write ~/.cache/+|write ~/.cache/pip/http/1/2/3|write ~/.npm/log",
	  "write ~/.cache -~/.cache/*|write ~/.cache/pip|write ~/.npm/log|", false },
	{ "programs on the path",
	  "write ~/.cargo/bin/a|write ~/.local/bin/b|write /usr/local/bin/c",
	  "write /usr/local/bin/c|write ~/.cargo/bin/a|write ~/.local/bin/b|", false },
	{ "settings", "read ~/.config/gh/config.yml|read ~/.ssh/config",
	  "read ~/.config/gh/config.yml|read ~/.ssh/config|", true },
	{ "listings", "read ~/|read //", "read / -/*|read ~ -~/*|", true },
	{ "the system",
	  "exec /usr/bin/cc|exec /usr/lib/gcc/12/cc1|read /etc/passwd|read /etc/ssl/a/b",
	  "read /etc/passwd|read /etc/ssl|read /usr/bin|read /usr/lib|exec /usr/bin|exec /usr/lib|",
	  true },
	{ "devices", "write /dev/dri/card0|write /dev/shm/a/b",
	  "write /dev/dri/card0|write /dev/shm/a|", false },
	{ "other processes", "read /proc/1/stat|read /proc/22/stat|read /proc/1/",
	  "read /proc/*/stat|!read /proc/1|", true },
	{ "the workspace", "write ~/p/ws/build/a/b|exec ~/p/ws/build/a/b|exec ~/p/ws/configure",
	  "read ${workspace}|write ${workspace}/build|exec ${workspace}/build|exec ${workspace}/configure|",
	  true },
	{ "its root", "write ~/p/ws/a.o|write ~/p/ws/d/b.o|write ~/p/ws/.venv/a",
	  "write ${workspace} -${workspace}/.*|write ${workspace}/.venv|", false },
	{ "its repository", "write ~/p/ws/.git/index|write ~/p/ws/.git/hooks/a",
	  "write ${workspace}/.git -${workspace}/.git/commondir -${workspace}/.git/config "
	  "-${workspace}/.git/hooks|!write ~/p/ws/.git/hooks/a|",
	  false },
	{ "TMPDIR", "write " TMP "/a/b|write /tmp/cordon-session.other/a",
	  "write ${tmp}|!write /tmp/cordon-session.other/a|", false },
	{ "random names", "write /tmp/ccabcdef.o|write /tmp/ccX1y2Z3.o|write /tmp/go-build4711/a/b",
	  "write /tmp/cc??????.o|write /tmp/go-build*|", false },
	{ "names that are not", "write /tmp/Makefile|write /tmp/python3|write /tmp/12345",
	  "write /tmp/12345|write /tmp/Makefile|write /tmp/python3|", false },
	{ "random only if made", "write ~/out.Ab12Cd/+|write ~/job-2024/a|write ~/.a.tmp.123+",
	  "write ~/.a.tmp.*|write ~/job-2024|write ~/out.??????|", false },
	{ "no wildcard among settings", "write ~/.bash_1234+", "write ~/.bash_1234|", false },
	{ "start-up files", "write ~/.bashrc|write ~/.config/systemd/user/a",
	  "!write ~/.bashrc|!write ~/.config/systemd/user/a|", false },
	{ "special characters", "write ~/a*$b/c|write ~/\nssh|write ~/d/\n|exec memfd:a",
	  "write ~/a\\*\\$b|write ~/d|!write ~/\nssh|!exec memfd:a|", false },
	{ "hosts",
	  "connect a.example.org:443|connect b.example.org:443|connect 192.0.2.1:53/udp|"
	  "connect 127.0.0.1:81|connect [::1]:80|connect [::1]:81|connect 127.example.org:1",
	  "connect 127.example.org:1|connect 192.0.2.1:53/udp|connect a.example.org:443|"
	  "connect b.example.org:443|connect localhost:80-81|",
	  false },
	{ "no host that is not one", "connect *.example.org:443", "!connect *.example.org:443|",
	  false },
	{ "sockets", "connect unix:/run/db/s|connect unix:@a*|connect unix:/run/docker.sock",
	  "connect unix:/run/db/s|connect unix:@a\\*|!connect unix:/run/docker.sock|", false },
	{ "ports", "listen 3001|listen 3000|listen 3003|listen 3002/udp",
	  "listen 3000-3001|listen 3002/udp|listen 3003|", false },
	{ "commands", "command git status -s|command git log|command cc -c a.c|command cc a",
	  "command cc|command git log|command git status|", false },
};

static struct needs lesson_new(const char *home, const char *workspace, bool reads_are_closed)
{
	struct needs needs = { .home = xstrdup(home),
			       .workspace = xstrdup(workspace),
			       .tmp = xstrdup(TMP) };

	needs.defaults[CLASS_READ] = reads_are_closed ? VERDICT_DENY : VERDICT_ALLOW;
	return needs;
}

static bool chop(char *text, char mark)
{
	char *last = text + strlen(text) - 1;
	bool marked = *last == mark;

	if (marked)
		*last = '\0';
	return marked;
}

static void test_row(void **state)
{
	const struct row *row = *state;
	_cleanup_(needs_clear) struct needs needs =
		lesson_new(HOME, HOME "/p/ws", row->reads_are_closed);
	_cleanup_(learned_clear) struct learned learned = { 0 };
	_cleanup_(buf_clear) struct buf out = { 0 };
	_cleanup_free_ char *copy = xstrdup(row->accesses);

	for (char *rest = copy, *target; (target = strsep(&rest, "|")) && *target;) {
		int class = name_index(class_names, strsep(&target, " "));
		bool made = chop(target, '+'), directory = chop(target, '/');

		vec_push(&needs.accesses,
			 (struct learn_access){ class,
						*target == '~' ? xasprintf(HOME "%s", target + 1) :
								 xstrdup(target),
						directory, made });
	}
	learn_generalise(&needs, &learned);
	vec_foreach(rule, &learned.rules) {
		buf_addf(&out, "%s %s", class_names[rule->class], rule->match);
		vec_foreach(hole, &rule->except)
			buf_addf(&out, " -%s", *hole);
		buf_add_char(&out, '|');
	}
	vec_foreach(gap, &learned.gaps)
		buf_addf(&out, "!%s %s%s|", class_names[gap->class],
			 startswith(gap->target, HOME) ? "~" : "",
			 startswith(gap->target, HOME) ?: gap->target);
	assert_string_equal(out.at ?: "", row->rules);
}

#define PICK(list) ((list)[sample_below(ARRAY_SIZE(list))])

static struct learn_access sample_access(const struct needs *needs)
{
	static const char *const names[] = {
		"a",	  "b",	       "c",	   "d",	     "e f",	   ".cache",	 ".config",
		".local", "share",     "bin",	   ".git",   "hooks",	   ".ssh",	 "it's",
		"*?$\\",  "#: [x], {", "\xc3\xa9", "\n\xff", "out.Ab12Cd", "x.tmp.4711", " ",
	};
	static const char *const others[] = { "connect a.example.org:443",
					      "connect 192.0.2.1:80/udp",
					      "connect [::1]:81",
					      "connect 127.0.0.1:80",
					      "connect unix:@a*",
					      "listen 3000",
					      "listen 3001",
					      "command git log",
					      "command git -C a log",
					      "command 'a *' b" };
	const char *roots[] = { needs->home, needs->home, needs->workspace, needs->tmp,
				"/tmp",	     "/srv",	  "/var/cache",	    "/usr/local" };
	struct learn_access access = { sample_below(CLASS_EXEC + 1), NULL, !sample_below(3),
				       sample_below(2) };
	struct buf path = { 0 };

	if (!sample_below(5)) {
		_cleanup_free_ char *copy = xstrdup(PICK(others));
		char *target = copy;

		access = (struct learn_access){ .class = name_index(class_names,
								    strsep(&target, " ")) };
		access.target = xstrdup(target);
		return access;
	}
	buf_add_str(&path, PICK(roots));
	for (unsigned int depth = !access.directory + sample_below(4); depth; depth--)
		buf_addf(&path, "/%s", PICK(names));
	access.target = buf_take(&path);
	return access;
}

static bool allows(const struct judge *judge, enum access_class class, const char *target,
		   bool directory)
{
	struct finding finding = { 0 };
	struct diag diag = { 0 };

	if (judge_access(judge, &(struct access){ class, (char *)target, .directory = directory },
			 &finding, &diag) < 0)
		fail_msg("%s", diag.message);
	return finding.verdict == VERDICT_ALLOW;
}

static bool is_gap(const struct learned *learned, const struct learn_access *access)
{
	vec_foreach(gap, &learned->gaps)
		if (streq(gap->target, access->target))
			return true;
	return false;
}

static void check_policy(const struct needs *needs, const struct learned *learned, const char *text)
{
	static const char *const untouched[] = { "/new",
						 "/.new",
						 "/.cache/new",
						 "/.config/new",
						 "/.local/share/new",
						 "/.local/bin/new",
						 "/.ssh/new",
						 "/.bashrc",
						 "/ws/.git/hooks/new" };
	_cleanup_free_ char *path = xasprintf("%s/policy.yaml", getenv("TOP"));
	const struct policy_options options = { .profiles = { (const char *[]){ path }, 1, 1 } };
	_cleanup_(plan_clear) struct plan plan = { 0 };
	_cleanup_(judge_clear) struct judge judge = { 0 };
	struct diag diag = { 0 };

	assert_int_equal(io_replace_file(path, 0644, text, strlen(text)), 0);
	if (plan_load(&options, needs->tmp, &plan, &diag) < 0 ||
	    judge_init(&plan.policy, &judge, &diag) < 0)
		fail_msg("%s in\n%s", diag.message, text);
	if (plan.warning_count)
		fail_msg("%s in\n%s", plan.notes.at[plan.notes.count - 1].message, text);
	vec_foreach(access, &needs->accesses)
		if (!is_gap(learned, access) &&
		    !allows(&judge, access->class, access->target, access->directory))
			fail_msg("%s %s is refused by\n%s", class_names[access->class],
				 access->target, text);
	for (size_t i = 0; i < ARRAY_SIZE(untouched); i++) {
		_cleanup_free_ char *target = path_extend(needs->home, untouched[i]);

		if (allows(&judge, CLASS_WRITE, target, false))
			fail_msg("write %s is allowed by\n%s", target, text);
	}
}

static void test_property(void **state)
{
	struct learn_report report = { .session = "5f0c1a2b", .profile = "none" };
	unsigned long rounds = getenv("CORDON_LONG") ? 2000 : 40;
	_cleanup_free_ char *workspace = NULL;

	playground_reset(NULL);
	workspace = get_current_dir_name();
	report.own_default[CLASS_READ] = report.own_default[CLASS_COMMAND] = true;
	for (unsigned long seed = 1; seed <= rounds; seed++) {
		_cleanup_(needs_clear) struct needs needs =
			lesson_new(getenv("HOME"), workspace, seed % 2);
		_cleanup_(learned_clear) struct learned learned = { 0 };
		_cleanup_free_ char *text = NULL;

		sample_seed(seed);
		while (needs.accesses.count < seed % 40) {
			struct learn_access access = sample_access(&needs);

			if (access.class == CLASS_READ && !(seed % 2))
				access.class = CLASS_WRITE;
			vec_push(&needs.accesses, access);
		}
		learn_generalise(&needs, &learned);
		text = learn_text(&needs, &learned, &report);
		check_policy(&needs, &learned, text);
	}
}

int main(void)
{
	static const struct {
		const char *name;
	} properties[] = { { "each access is allowed or named, and home stays closed" } };

	return rows_run(rows, test_row) + rows_run(properties, test_property);
}
