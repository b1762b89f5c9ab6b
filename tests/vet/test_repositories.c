/* Whose commit the tip of a repository counts as, after a series of sessions. */
#include <sys/wait.h>

#include "config/layers/launch.h"
#include "secrets/tracked.h"
#include "support/playground.h"
#include "support/rows.h"
#include "vet/vet.h"

/* A file gets no stamp within the tick of its last change. */
#define TICK_USEC 20000
#define MAX_STEPS 8

#define COMMIT(tree) "git -C ~/ws/" tree " commit -q --allow-empty -m $(date +%N)"
#define SUBMODULE                                                                           \
	"printf '[user]\\nname=a\\nemail=a@b\\n[init]\\ndefaultBranch=main' >~/.gitconfig;" \
	"git init -q; mkdir .git/modules; git init -q --separate-git-dir .git/modules/a a;" \
	"git -C a config core.worktree ../../../a;" COMMIT("a")
/* This moves a branch, and changes nothing else in the git directory. */
#define MOVE "git -C a update-ref refs/heads/side $(git -C a commit-tree -m new HEAD^{tree})"
#define IN_PLACE \
	"id=$(git -C a commit-tree -m new HEAD^{tree}); echo $id >.git/modules/a/refs/heads/main"
#define LARGE "mkdir -p many deep/down; (cd many; seq 600 | xargs touch)"
#define DEEP "git init -q deep/down/b;" COMMIT("deep/down/b")
/* These come before the submodule, as they lie at the top. */
#define CROWD "for i in $(seq 255); do mkdir -p n$i/.git; done"
#define WORKTREE COMMIT(".") "; git worktree add -q ../linked"
/* A submodule of that worktree has its git directory in the main one. */
#define LINKED_SUBMODULE                                       \
	"cd .git/worktrees/linked; mkdir modules;"             \
	"git init -q --separate-git-dir modules/b ~/linked/b;" \
	"git -C ~/linked/b config core.worktree ~/linked/b;" COMMIT("../linked/b")
#define DETACH(git) "id=$(git commit-tree -m new HEAD^{tree}); echo $id >" git "/HEAD"
/* The session leaves a branch in an odd form, and then git packs it for the user. */
#define ODD(script)                                                                                                \
	{                                                                                                          \
		{ IDLER, ":" },                                                                                    \
			{ WRITER,                                                                                  \
			  "id=$(git -C a commit-tree -m new HEAD^{tree}); cd .git/modules/a/refs/heads;" script }, \
		{                                                                                                  \
			USER, "chmod -R u+rX .git; git -C a pack-refs --all"                                       \
		}                                                                                                  \
	}

enum actor {
	END,
	USER,
	WRITER, /* a session runs the script */
	IDLER,	/* the user runs it during a session that changes nothing */
	KILLED, /* a session runs it, and its launcher never ends it */
	SHUT,	/* an idle session, which must leave the submodule's log shut */
	INSIDE, /* an idle session has the repository itself as its workspace */
	BESIDE, /* a session runs it, and a launch in the submodule comes before that ends */
	LINKED, /* a session runs it, with ~/linked as its workspace */
};

struct step {
	enum actor actor;
	const char *script;
};

static const struct origin_case {
	const char *name;
	const char *tree, *tip;
	enum tip_origin origin;
	struct step steps[MAX_STEPS];
} cases[] = {
	{ "before any session", "a", "main", TIP_FOUNDING, { { IDLER, ":" }, { SHUT, ":" } } },
	{ "between sessions",
	  "a",
	  "main",
	  TIP_USER,
	  { { IDLER, ":" }, { SHUT, ":" }, { USER, COMMIT("a") }, { IDLER, ":" }, { SHUT, ":" } } },
	{ "a branch between sessions",
	  "a",
	  "side",
	  TIP_USER,
	  { { IDLER, ":" }, { SHUT, ":" }, { USER, MOVE }, { IDLER, ":" } } },
	{ "after git status",
	  "a",
	  "main",
	  TIP_USER,
	  { { IDLER, ":" },
	    { WRITER, "git -C a status -s" },
	    { SHUT, ":" },
	    { USER, COMMIT("a") } } },
	{ "by a session",
	  "a",
	  "main",
	  TIP_SESSION,
	  { { IDLER, ":" }, { SHUT, ":" }, { WRITER, COMMIT("a") }, { SHUT, ":" } } },
	{ "by a session, in place",
	  "a",
	  "main",
	  TIP_SESSION,
	  { { IDLER, ":" }, { WRITER, IN_PLACE } } },
	{ "below one of the user's",
	  "a",
	  "main~",
	  TIP_SESSION,
	  { { IDLER, ":" }, { WRITER, COMMIT("a") }, { USER, COMMIT("a") } } },
	{ "during an idle session",
	  "a",
	  "main",
	  TIP_SESSION,
	  { { IDLER, ":" }, { SHUT, COMMIT("a") } } },
	{ "a branch during one", "a", "side", TIP_SESSION, { { IDLER, ":" }, { SHUT, MOVE } } },
	{ "in place during one", "a", "main", TIP_SESSION, { { IDLER, ":" }, { SHUT, IN_PLACE } } },
	{ "by a session that is killed",
	  "a",
	  "main",
	  TIP_SESSION,
	  { { IDLER, ":" }, { KILLED, COMMIT("a") } } },
	{ "the same, and then a launch around it",
	  "a",
	  "main",
	  TIP_SESSION,
	  { { IDLER, ":" }, { KILLED, IN_PLACE }, { IDLER, ":" } } },
	{ "once that has been dealt with",
	  "a",
	  "main",
	  TIP_USER,
	  { { IDLER, ":" }, { KILLED, COMMIT("a") }, { INSIDE, ":" }, { USER, COMMIT("a") } } },
	{ "by a session that still runs",
	  "a",
	  "main",
	  TIP_SESSION,
	  { { IDLER, ":" }, { BESIDE, COMMIT("a") } } },
	{ "in a repository that a session moves",
	  "b",
	  "main",
	  TIP_SESSION,
	  { { USER, "git init -q c;" COMMIT("c") }, { WRITER, "mv c b;" COMMIT("b") } } },
	{ "with the note lost",
	  "a",
	  "main",
	  TIP_SESSION,
	  { { IDLER, ":" },
	    { SHUT, ":" },
	    { USER, "rm -r ~/.local/state/cordon/repositories-1" },
	    { USER, COMMIT("a") } } },
	{ "by a short session, deep in a large tree",
	  "deep/down/b",
	  "main~",
	  TIP_SESSION,
	  { { USER, LARGE ";" DEEP },
	    { IDLER, ":" },
	    { WRITER, COMMIT("deep/down/b") },
	    { USER, COMMIT("deep/down/b") } } },
	{ "by the user there",
	  "deep/down/b",
	  "main",
	  TIP_USER,
	  { { USER, LARGE ";" DEEP },
	    { IDLER, ":" },
	    { IDLER, ":" },
	    { USER, COMMIT("deep/down/b") } } },
	{ "in a repository that no survey has met",
	  "deep/down/b",
	  "main",
	  TIP_SESSION,
	  { { USER, LARGE }, { IDLER, ":" }, { USER, DEEP }, { WRITER, COMMIT("deep/down/b") } } },
	{ "in one that has a log of its own",
	  "deep/down/b",
	  "main",
	  TIP_SESSION,
	  { { USER, LARGE },
	    { IDLER, ":" },
	    { USER, DEEP },
	    { INSIDE, ":" },
	    { WRITER, COMMIT("deep/down/b") } } },
	{ "by a session, in one too many",
	  "a",
	  "main",
	  TIP_SESSION,
	  { { USER, CROWD }, { WRITER, COMMIT("a") } } },
	{ "before any session, in one too many",
	  "a",
	  "main",
	  TIP_FOUNDING,
	  { { USER, CROWD }, { WRITER, ":" } } },
	{ "in capitals", "a", "side", TIP_SESSION, ODD("echo $id | tr a-f A-F >side") },
	{ "with the name of a tag", "a", "side", TIP_SESSION, ODD("echo $id refs/tags/x >side") },
	{ "behind a link", "a", "far/side", TIP_SESSION,
	  ODD("mkdir ../../far; echo $id >../../far/side; ln -s ../../far far") },
	{ "too deep", "a", "$(seq -s / 20)/side", TIP_SESSION,
	  ODD("mkdir -p $(seq -s / 20); echo $id >$(seq -s / 20)/side") },
	{ "in a git directory that the session has moved",
	  ".",
	  "main",
	  TIP_SESSION,
	  { { USER, COMMIT(".") },
	    { WRITER, COMMIT(".") "; mkdir d; mv .git d; echo gitdir: d/.git >.git" } } },
	{ "in a submodule that the session has made the workspace's repository",
	  ".",
	  "main",
	  TIP_SESSION,
	  { { IDLER, ":" },
	    { SHUT, ":" },
	    { WRITER,
	      COMMIT("a") "; mv .git old; mv old/modules/a .git; sed -i /worktree/d .git/config" } } },
	{ "by a session in a linked worktree",
	  "a",
	  "main",
	  TIP_SESSION,
	  { { USER, WORKTREE }, { IDLER, ":" }, { LINKED, COMMIT("a") } } },
	{ "the same, before any other",
	  "a",
	  "main",
	  TIP_SESSION,
	  { { USER, WORKTREE }, { LINKED, COMMIT("a") } } },
	{ "the same, and then a launch in the main one",
	  "a",
	  "main",
	  TIP_SESSION,
	  { { USER, WORKTREE }, { IDLER, ":" }, { LINKED, COMMIT("a") }, { IDLER, ":" } } },
	{ "before a session in a linked worktree",
	  "a",
	  "main",
	  TIP_FOUNDING,
	  { { USER, WORKTREE }, { LINKED, ":" } } },
	{ "after one, in the repository that they share",
	  ".",
	  "main",
	  TIP_USER,
	  { { USER, WORKTREE }, { LINKED, ":" }, { USER, COMMIT(".") } } },
	{ "after one, in its own submodule",
	  "../linked/b",
	  "main",
	  TIP_USER,
	  { { USER, WORKTREE ";" LINKED_SUBMODULE },
	    { LINKED, ":" },
	    { USER, COMMIT("../linked/b") } } },
	{ "after a session in the submodule",
	  "a",
	  "main",
	  TIP_USER,
	  { { INSIDE, ":" }, { USER, COMMIT("a") } } },
	{ "the main HEAD, from a linked worktree",
	  ".",
	  "HEAD",
	  TIP_SESSION,
	  { { USER, WORKTREE }, { LINKED, DETACH(".git") } } },
	{ "a linked HEAD, from the main worktree",
	  "../linked",
	  "HEAD",
	  TIP_SESSION,
	  { { USER, WORKTREE }, { WRITER, DETACH(".git/worktrees/linked") } } },
	{ "the HEAD of a submodule's worktree",
	  "../linked",
	  "HEAD",
	  TIP_SESSION,
	  { { USER, "git -C a worktree add -q --detach ~/linked" },
	    { IDLER, ":" },
	    { SHUT, COMMIT("../linked") } } },
};

struct launch {
	struct plan plan;
	struct vet vet;
};

static void launch_begin(struct launch *launch, const char *workspace)
{
	const struct policy_options options = { .workspace = workspace, .keeps_notes = true };

	usleep(TICK_USEC);
	assert_int_equal(plan_load(&options, PLAN_EXAMPLE_TMP, &launch->plan, &(struct diag){ 0 }),
			 0);
	vet_prepare(&launch->vet, &launch->plan.watchlist, &launch->plan.found, (struct strv){ 0 },
		    false);
	tracked_spare(&launch->plan, &launch->vet.survey, &launch->vet.history);
}

static void launch_end(struct launch *launch, bool is_idle)
{
	usleep(TICK_USEC);
	vet_end(&launch->vet, is_idle);
	vet_clear(&launch->vet);
	plan_clear(&launch->plan);
	usleep(TICK_USEC);
}

static void step_take(const struct step *step, const char *tree)
{
	struct launch launch, beside;
	pid_t child = step->actor == KILLED ? fork() : 0;
	int status;

	if (child) {
		assert_true(waitpid(child, &status, 0) == child && status == 0);
		return;
	}
	if (step->actor != USER)
		launch_begin(&launch, step->actor == INSIDE ? tree :
				      step->actor == LINKED ? "../linked" :
							      ".");
	if (step->actor == SHUT)
		assert_non_null(vec_last(&launch.vet.history.repositories.all)->noted.at);
	playground_run(step->script);
	if (step->actor == KILLED)
		_exit(0);
	if (step->actor == BESIDE) {
		launch_begin(&beside, tree);
		launch_end(&beside, true);
	}
	if (step->actor != USER)
		launch_end(&launch,
			   step->actor != WRITER && step->actor != BESIDE && step->actor != LINKED);
}

/* A last launch in the repository itself puts every tip on record. */
static void test_origin(void **state)
{
	const struct origin_case *row = *state;
	_cleanup_free_ char *check = xasprintf(
		"test \"$(grep -h $(git -C %s rev-parse %s) ~/.local/state/cordon/history/* | cut -c 1 | sort -u)\" = %c",
		row->tree, row->tip, row->origin);

	playground_reset(SUBMODULE);
	for (const struct step *step = row->steps; step->actor; step++)
		step_take(step, row->tree);
	step_take(&(struct step){ INSIDE, ":" }, row->tree);
	playground_run(check);
}

static const struct tracked_case {
	const char *name, *script;
	enum verdict verdict;
} tracked[] = {
	{ "a secret in a submodule", "echo A=1 >a/.env", VERDICT_DENY },
	{ "one that git has come to track", "echo A=1 >a/.env; git -C a add .env", VERDICT_ALLOW },
};

static void test_tracked(void **state)
{
	const struct tracked_case *row = *state;
	struct launch launch;

	playground_reset(SUBMODULE);
	step_take(&(struct step){ IDLER, ":" }, NULL);
	playground_run(row->script);
	for (int i = 0; i < 2; i++) {
		launch_begin(&launch, ".");
		assert_int_equal(playground_judge(&launch.plan, "read a/.env"), row->verdict);
		launch_end(&launch, true);
	}
}

static const struct first_case {
	const char *name;
	enum actor actor;
	enum verdict verdict;
} firsts[] = {
	{ "a secret that the user has added before any session", USER, VERDICT_ALLOW },
	{ "one that a session in a linked worktree has added", LINKED, VERDICT_DENY },
};

/* A session needs no access to a file to put its name in the index. */
static void test_first_launch(void **state)
{
	const struct first_case *row = *state;
	struct launch launch;

	playground_reset(SUBMODULE ";" WORKTREE "; echo A=1 >a/.env");
	step_take(&(struct step){ row->actor, "git -C a add -N .env" }, NULL);
	launch_begin(&launch, ".");
	assert_int_equal(playground_judge(&launch.plan, "read a/.env"), row->verdict);
	launch_end(&launch, true);
}

int main(void)
{
	return rows_run(cases, test_origin) + rows_run(tracked, test_tracked) +
	       rows_run(firsts, test_first_launch);
}
