/* Whatever has changed since a note was left, a launch finds what it would find without one. */
#include "config/load/store.h"
#include "support/playground.h"
#include "support/rows.h"

#define NOTE "~" STORE_STATE "/git-directories-1/*"
#define GIT ".git/modules/libs/a"
/* A file gets no stamp within the tick of its last change. */
#define TICK_USEC 20000

#define SUBMODULES                                                                         \
	"git init -q; mkdir -p libs .git/modules/libs; for name in libs/a b; do "          \
	"git init -q --template= --separate-git-dir .git/modules/$name $name; done; "      \
	"git -C libs/a config core.worktree ../../../../libs/a; "                          \
	"git -C b config core.worktree ../../../b; git -C b config core.hooksPath checks;" \
	"git config core.pager tools/page; git config remote.a.url https://example.org/a"

static const struct change_case {
	const char *name, *script;
	const char *found; /* part of the description afterwards */
	size_t stamped;	   /* work trees */
} cases[] = {
	{ "nothing", ":", "hooks ~/ws/b/checks|", 2 },
	{ "a key set by git", "git -C libs/a config core.fsmonitor ./watch",
	  "core.fsmonitor ./watch ~/ws/libs/a|", 2 },
	{ "a key written in place, with the old size and time",
	  "cp -p .git/modules/b/config old; sed s/checks/others/ old >.git/modules/b/config;"
	  "touch -r old .git/modules/b/config",
	  "hooks ~/ws/b/others|", 2 },
	{ "a key of the repository itself", "echo '[core]editor=./edit' >>.git/config",
	  "core.editor ./edit ~/ws|", 2 },
	{ "a command with a URL", "git -C b config core.pager './page https://example.org'",
	  "core.pager ./page https://example.org ~/ws/b|", 2 },
	{ "settings of the work tree", "echo '[core]pager=./page' >" GIT "/config.worktree",
	  "core.pager ./page ~/ws/libs/a|", 1 },
	{ "a common directory",
	  "mkdir c; echo '[core]pager=./page' >c/config; echo $PWD/c >" GIT "/commondir",
	  "core.pager ./page ~/ws/libs/a|", 1 },
	{ "an include", "git -C libs/a config include.path ../../../../shared",
	  "include ~/ws/shared|", 2 },
	{ "a link where a setting leads", "ln -s ../elsewhere b/checks", "hooks ~/ws/elsewhere|",
	  2 },
	{ "a new submodule", "git init -q --bare .git/modules/libs/c",
	  "git ~/ws/.git/modules/libs/c|", 2 },
	{ "a submodule's submodule", "git init -q --bare " GIT "/modules/c",
	  "git ~/ws/" GIT "/modules/c|", 2 },
	{ "a directory that becomes a repository", "touch .git/modules/libs/config",
	  "git ~/ws/.git/modules/libs|", 2 },
	{ "two that swap", "cd .git/modules; mv b c; mv libs/a b; mv c libs/a", "git ~/ws/" GIT "|",
	  0 },
	{ "a work tree that goes", "rm -r b", "hooks ~/ws/.git/modules/b/checks|", 1 },
	{ "a work tree behind a link", "mv b c; ln -s c b; touch c/.git", "file ~/ws/c/.git|", 1 },
	{ "a note that is cut short", "truncate -s -9 " NOTE, "hooks ~/ws/b/checks|", 2 },
	{ "a note that is damaged", "sed -i s/checks/others/ " NOTE, "hooks ~/ws/b/checks|", 2 },
};

static void describe_paths(struct buf *text, const char *what, const struct strv *paths)
{
	vec_foreach(path, paths)
		buf_addf(text, "%s ~%s|", what, *path + strlen(getenv("HOME") ?: ""));
}

static char *describe(const char *state, size_t *stamped)
{
	_cleanup_(workspace_clear) struct workspace found = { 0 };
	struct buf text = { 0 };

	usleep(TICK_USEC);
	assert_int_equal(workspace_find_noted(NULL, state, &found, &(struct diag){ 0 }), 0);
	describe_paths(&text, "git", &found.git_others);
	describe_paths(&text, "file", &found.git_files);
	describe_paths(&text, "hooks", &found.git_hooks);
	describe_paths(&text, "include", &found.git_includes);
	vec_foreach(value, &found.git_values)
		buf_addf(&text, "%s %s ~%s|", value->key, value->value,
			 value->tree + strlen(found.home));
	*stamped = 0;
	vec_foreach(tree, &found.git_trees)
		*stamped += tree->git_stamp.changed && tree->file_stamp.changed;
	return buf_take(&text);
}

static void test_change(void **state)
{
	const struct change_case *row = *state;
	_cleanup_free_ char *wanted = NULL;
	size_t stamped;

	playground_reset(SUBMODULES);
	free(describe(STORE_STATE, &stamped));
	playground_run(row->script);
	wanted = describe(NULL, &stamped);
	assert_contains(wanted, row->found);
	assert_int_equal(stamped, 0);

	for (int launch = 0; launch < 2; launch++) {
		_cleanup_free_ char *found = NULL;

		playground_run("touch -d @1 " NOTE);
		found = describe(STORE_STATE, &stamped);
		assert_string_equal(found, wanted);
		assert_int_equal(stamped, row->stamped);
	}
	/* The second launch has found nothing new to note. */
	playground_run("test $(stat -c %Y " NOTE ") = 1");
}

int main(void)
{
	return rows_run(cases, test_change);
}
