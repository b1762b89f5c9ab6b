/* cordon-history: answers the questions of vet/history.h, as the user. */
#include <git2.h>
#include <git2/sys/odb_backend.h>
#include <git2/sys/repository.h>
#include <search.h>
#include <sys/resource.h>

#include "base/buf.h"
#include "base/json.h"
#include "base/timestamp.h"
#include "vet/file.h"
#include "vet/tip_log.h"

#define MEMORY_BYTES (8ULL << 30)
#define SEARCH_USEC (10 * USEC_PER_SEC)
/* The history that was there before any session must leave time for what came since. */
#define FOUNDING_COMMITS 50000

DEFINE_CLEANUP(git_odb *, git_odb_free)
DEFINE_CLEANUP(git_repository *, git_repository_free)
DEFINE_CLEANUP(git_commit *, git_commit_free)
DEFINE_CLEANUP(git_tree *, git_tree_free)

struct search {
	git_repository *repository;
	struct strv paths;
	bool is_link;
	git_oid blobs[2]; /* as it is, and with the line ends that git may have converted */
	void *seen;	  /* a tsearch() tree of commit ids */
	VEC(git_oid *) queue;
	uint64_t deadline;
};

enum presence {
	ABSENT,
	PRESENT,
	UNKNOWN, /* an object is missing, or is not what its name says */
};

static enum presence commit_has(const struct search *search, const git_oid *id, const char *path);

static enum presence tree_has(const struct search *search, const git_oid *id, const char *path)
{
	_cleanup_free_ char *name = xstrndup(path, strcspn(path, "/"));
	_cleanup_(git_tree_freep) git_tree *tree = NULL;
	const char *rest = path + strlen(name);
	const git_tree_entry *entry;
	git_filemode_t mode;

	if (git_tree_lookup(&tree, search->repository, id) < 0)
		return UNKNOWN;
	entry = git_tree_entry_byname(tree, name);
	if (!entry)
		return ABSENT;
	id = git_tree_entry_id(entry);
	mode = git_tree_entry_filemode(entry);
	if (*rest && mode == GIT_FILEMODE_COMMIT)
		return commit_has(search, id, rest + 1);
	if (*rest)
		return mode == GIT_FILEMODE_TREE ? tree_has(search, id, rest + 1) : ABSENT;
	return (mode == GIT_FILEMODE_LINK) == search->is_link &&
	       (git_oid_equal(id, &search->blobs[0]) || git_oid_equal(id, &search->blobs[1]));
}

static enum presence commit_has(const struct search *search, const git_oid *id, const char *path)
{
	_cleanup_(git_commit_freep) git_commit *commit = NULL;

	if (git_commit_lookup(&commit, search->repository, id) < 0)
		return UNKNOWN;
	return tree_has(search, git_commit_tree_id(commit), path);
}

/* A user's commit vouches only for what it adds, as its parents may be a session's. */
static bool commit_vouches(const struct search *search, const git_commit *commit,
			   enum tip_origin origin, const char *path)
{
	if (origin == TIP_SESSION || tree_has(search, git_commit_tree_id(commit), path) != PRESENT)
		return false;
	for (unsigned int i = 0; origin == TIP_USER && i < git_commit_parentcount(commit); i++)
		if (commit_has(search, git_commit_parent_id(commit, i), path) != ABSENT)
			return false;
	return true;
}

static int id_compare(const void *a, const void *b)
{
	return git_oid_cmp(a, b);
}

static void queue_add(struct search *search, const git_oid *id)
{
	git_oid *copy;

	if (tfind(id, &search->seen, id_compare))
		return;
	copy = xcalloc(1, sizeof(*copy));
	*copy = *id;
	if (!tsearch(copy, &search->seen, id_compare))
		abort();
	vec_push(&search->queue, copy);
}

/* Searches from queued tips of one origin. A commit belongs to the first origin to reach it. */
static bool queue_search(struct search *search, enum tip_origin origin)
{
	size_t most = origin == TIP_FOUNDING ? FOUNDING_COMMITS : SIZE_MAX;
	bool is_found = false;

	for (size_t i = 0; i < search->queue.count && i < most && !is_found; i++) {
		_cleanup_(git_commit_freep) git_commit *commit = NULL;

		if (timestamp_monotonic() > search->deadline)
			break;
		if (git_commit_lookup(&commit, search->repository, search->queue.at[i]) < 0)
			continue;
		vec_foreach(path, &search->paths)
			is_found |= commit_vouches(search, commit, origin, *path);
		for (unsigned int parent = 0; parent < git_commit_parentcount(commit); parent++)
			queue_add(search, git_commit_parent_id(commit, parent));
	}
	vec_clear(&search->queue);
	return is_found;
}

static bool log_search(struct search *search, const char *log)
{
	bool is_found = false;
	char origin = 0;

	for (const char *line = strchr(log, '\n'); line && !is_found; line = strchr(line, '\n')) {
		git_oid id;

		if (*++line != origin)
			is_found = queue_search(search, origin);
		origin = *line;
		if ((origin == TIP_FOUNDING || origin == TIP_USER || origin == TIP_SESSION) &&
		    strnlen(line, 2 + COMMIT_ID_DIGITS) == 2 + COMMIT_ID_DIGITS &&
		    git_oid_fromstrn(&id, line + 2, COMMIT_ID_DIGITS) == 0)
			queue_add(search, &id);
	}
	vec_clear(&search->queue);
	tdestroy(TAKE_PTR(search->seen), free);
	return is_found;
}

static void blobs_hash(const struct buf *bytes, git_oid ret[2])
{
	_cleanup_(buf_clear) struct buf converted = { 0 };

	buf_add_str(&converted, "");
	for (size_t i = 0; i < bytes->count; i++)
		if (bytes->at[i] != '\r' || bytes->at[i + 1] != '\n')
			buf_add_char(&converted, bytes->at[i]);
	git_odb_hash(&ret[0], bytes->at, bytes->count, GIT_OBJECT_BLOB);
	git_odb_hash(&ret[1], converted.at, converted.count, GIT_OBJECT_BLOB);
}

/* Only the objects are opened, so a session's configuration, replacements and grafts are void. */
static bool answer(const json_t *question, const struct buf *bytes)
{
	struct search search = { .is_link = json_is_true(json_object_get(question, "link")),
				 .deadline = timestamp_monotonic() + SEARCH_USEC };
	_cleanup_(strv_clear) struct strv directories = { 0 }, logs = { 0 };
	_cleanup_(git_odb_freep) git_odb *objects = NULL;
	_cleanup_(git_repository_freep) git_repository *repository = NULL;
	bool is_found = false;

	if (git_odb_new(&objects) < 0 || git_repository_wrap_odb(&repository, objects) < 0)
		return false;
	json_to_strv(json_object_get(question, "objects"), &directories);
	json_to_strv(json_object_get(question, "tips"), &logs);
	json_to_strv(json_object_get(question, "paths"), &search.paths);
	vec_foreach(directory, &directories)
		git_odb_add_disk_alternate(objects, *directory);
	search.repository = repository;
	blobs_hash(bytes, search.blobs);
	/* Contents that were never committed need no search. */
	if (git_odb_exists(objects, &search.blobs[0]) || git_odb_exists(objects, &search.blobs[1]))
		vec_foreach(log, &logs)
			is_found = is_found || log_search(&search, *log);
	strv_clear(&search.paths);
	return is_found;
}

int main(int argc, char **argv)
{
	_cleanup_free_ char *line = NULL;
	size_t capacity = 0;

	if (argc != 1 || isatty(STDIN_FILENO)) {
		fputs("cordon-history is started by cordon, and has no use alone.\n", stderr);
		return 2;
	}
	setrlimit(RLIMIT_DATA, &(struct rlimit){ MEMORY_BYTES, MEMORY_BYTES });
	if (git_libgit2_init() < 0 ||
	    git_libgit2_opts(GIT_OPT_ENABLE_STRICT_HASH_VERIFICATION, 1) < 0)
		return 1;
	while (getline(&line, &capacity, stdin) > 0) {
		json_auto_t *question = json_loads(line, 0, NULL);
		size_t size = json_integer_value(json_object_get(question, "size"));
		_cleanup_(buf_clear) struct buf bytes = { 0 };

		if (!question || size > CONTENTS_MAX_BYTES)
			return 1;
		bytes = (struct buf){ xcalloc(size + 1, 1), size, size + 1 };
		if (fread(bytes.at, 1, size, stdin) != size ||
		    write(STDOUT_FILENO, answer(question, &bytes) ? "1" : "0", 1) != 1)
			return 1;
	}
	return 0;
}
