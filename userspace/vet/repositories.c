#include "vet/repositories.h"

#include "base/path.h"

/* A repository whose log is being opened, and has new tips. */
struct suspect {
	const struct repositories *repositories;
	const struct repository *repository;
	uint64_t asked; /* before its tips were read */
};

struct ending {
	const struct repositories *repositories;
	struct stamper stamper;
	bool trusts_stamps;
	struct packed_list entries;
	struct packed_list outer_entries;
	struct strv fresh; /* the memory of the entries that are not the old note's */
};

static const char *name_in(const char *workspace, const char *path)
{
	const char *inside = path_below(path, workspace);

	return inside && *inside ? inside + 1 : path;
}

/* Returns the path of a git directory from the stamper's, or NULL. */
static const char *module_name(const struct repositories *repositories, const char *git)
{
	const char *name = name_in(repositories->modules, git);

	return name == git ? NULL : name;
}

static bool workspace_covers(const struct suspect *suspect, const char *workspace, uint64_t ended)
{
	_cleanup_(packed_note_clear) struct packed_note other = { 0 };
	const struct repositories *repositories = suspect->repositories;
	const struct packed_note *note = &repositories->note;
	const struct tip_log *log = &suspect->repository->log;
	const char *common = name_in(workspace, log->common);

	if (!streq(workspace, repositories->root) || note->seal != ended) {
		other = repository_note_read(repositories->home, workspace);
		note = &other;
	}
	return repository_note_covers(note, common, log->name, ended);
}

/* The answer of a tip_log_doubt, for the sessions of one workspace. */
static uint64_t workspace_doubts(const struct suspect *suspect, const char *workspace,
				 uint64_t updated)
{
	struct visit_times times = visits_read(suspect->repositories->home, workspace);

	if (!times.last)
		return times.open;
	if (!updated)
		return visits_birth(suspect->repository->log.common) > times.last ? times.open :
										    times.first;
	if (times.open || times.last >= suspect->asked ||
	    (times.last >= updated && !workspace_covers(suspect, workspace, times.last)))
		return times.first;
	return 0;
}

/* Asks the workspaces that hold the path, but none that holds the other too, which may be "". */
static uint64_t path_doubts(const struct suspect *suspect, const char *path, const char *other,
			    uint64_t updated)
{
	_cleanup_free_ char *workspace = xstrdup(path);
	uint64_t earliest = UINT64_MAX;

	for (char *end = strchr(workspace, '\0'); end; end = strrchr(workspace, '/')) {
		uint64_t from;

		*end = '\0';
		if (*other && path_below(other, *workspace ? workspace : "/"))
			break;
		from = workspace_doubts(suspect, *workspace ? workspace : "/", updated);
		earliest = MIN(earliest, from ?: UINT64_MAX);
	}
	return earliest;
}

static uint64_t suspect_doubt(const void *context, uint64_t updated)
{
	const struct suspect *suspect = context;
	const char *tree = suspect->repository->tree;
	uint64_t of_tree = path_doubts(suspect, tree, "", updated);
	uint64_t of_git = path_doubts(suspect, suspect->repository->log.common, tree, updated);

	return MIN(of_tree, of_git) == UINT64_MAX ? 0 : MIN(of_tree, of_git);
}

void repositories_begin(struct repositories *repositories, const struct workspace *workspace)
{
	*repositories = (struct repositories){
		.home = workspace->home,
		.root = workspace->root,
		.note = repository_note_read(workspace->home, workspace->root),
		.modules = path_extend(workspace->root, "/.git/modules"),
		.stamper.fd = -1,
		.outer_visit.fd = -1,
	};
	/* The last one is the common directory, which holds the other. */
	if (workspace->git.count && !path_below(vec_last(&workspace->git), workspace->root))
		repositories->outer = vec_last(&workspace->git);
	if (repositories->note.bytes && workspace->git_trees.count)
		repositories->stamper = stamper_open(repositories->modules);
}

void repositories_list_noted(const struct repositories *repositories, struct strv *out)
{
	for (struct packed rest = repositories->note.body; packed_size(rest);) {
		struct noted_repository noted = noted_repository_unpack(packed_take_part(&rest));

		if (*noted.tree && *noted.tree != '/' && !noted.git_stamp.changed)
			vec_push(out,
				 xasprintf("%s/%s",
					   streq(repositories->root, "/") ? "" : repositories->root,
					   noted.tree));
	}
}

static struct repository *repositories_push(struct repositories *repositories, const char *tree,
					    const char *git, const char *common)
{
	struct repository *repository = xcalloc(1, sizeof(*repository));

	repository->tree = tree ? xstrdup(tree) : NULL;
	repository->log = (struct tip_log){ -1, xstrdup(git), .common = xstrdup(common) };
	vec_push(&repositories->all, repository);
	return repository;
}

/* Another repository may have been put in the place of the one that was noted. */
static bool noted_has_tips(struct packed entry, const char *git, const struct tips *tips)
{
	struct noted_repository noted = noted_repository_unpack(entry);

	return !tips->is_partial && digest_equals(tips->digest, noted.tips) &&
	       digest_equals(tip_log_name(git), noted.log);
}

/* Even 'git status' changes the stamp of a git directory, as it locks the index. */
static bool noted_has_same_tips(struct packed entry, const char *git)
{
	_cleanup_(tips_clear) struct tips tips = { 0 };

	tips_read(git, git, NULL, &tips);
	return noted_has_tips(entry, git, &tips);
}

/*
 * Git changes a branch by a rename, which the stamp of its directory shows. The files are looked at
 * when the session ends, so what someone has written in place counts as the session's.
 */
struct repository *repositories_add_unchanged(struct repositories *repositories,
					      const struct git_tree *tree)
{
	struct noted_repository noted;
	struct repository *repository;
	struct packed entry;
	const char *name;
	bool is_untouched;

	if (!repositories_have_room(repositories) || !tree->git_stamp.changed)
		return NULL;
	name = module_name(repositories, tree->git);
	entry = packed_note_find(&repositories->note, name_in(repositories->root, tree->root));
	noted = noted_repository_unpack(entry);
	if (!name || !streq(noted.common, name_in(repositories->root, tree->git)) ||
	    !stamp_equals(noted.file_stamp, tree->file_stamp))
		return NULL;
	is_untouched = stamp_equals(noted.git_stamp, tree->git_stamp);
	if (is_untouched ? !tips_stamps_hold(&repositories->stamper, name, noted.directories) :
			   !noted_has_same_tips(entry, tree->git))
		return NULL;
	repository = repositories_push(repositories, tree->root, tree->git, tree->git);
	repository->log.name = noted.log;
	repository->git_stamp = tree->git_stamp;
	repository->file_stamp = tree->file_stamp;
	repository->index_lacks = is_untouched ? noted.index_lacks : 0;
	repository->noted = entry;
	return repository;
}

struct repository *repositories_add(struct repositories *repositories, const char *tree,
				    const char *git, const char *common, bool is_made)
{
	struct suspect suspect = { repositories, .asked = visits_now() };
	struct repository *repository;

	if (!repositories_have_room(repositories))
		return NULL;
	vec_foreach(known, &repositories->all)
		if (streq((*known)->log.common, common))
			return NULL;
	is_made |= repositories->is_visiting && repositories->visit.fd < 0;
	suspect.repository = repository = repositories_push(repositories, tree, git, common);
	tip_log_open(&repository->log, repositories->home, is_made || !tree ? NULL : suspect_doubt,
		     &suspect);
	return repository;
}

void repositories_begin_visit(struct repositories *repositories)
{
	if (!repositories->home)
		return;
	repositories->visit = visit_begin(repositories->home, repositories->root);
	if (repositories->outer)
		repositories->outer_visit = visit_begin(repositories->home, repositories->outer);
	repositories->is_visiting = true;
	/* Without a note of the visit, only an open log would show that the session was killed. */
	vec_foreach(repository, &repositories->all) {
		if (repositories->visit.fd >= 0 || !(*repository)->noted.at)
			continue;
		(*repository)->noted = (struct packed){ 0 };
		tip_log_open(&(*repository)->log, repositories->home, NULL, NULL);
	}
}

static void ending_add(struct ending *ending, struct packed_list *entries,
		       const struct noted_repository *noted)
{
	struct buf entry = noted_repository_pack(noted);

	vec_push(&ending->fresh, entry.at);
	vec_push(entries, packed_of(&entry));
}

static void ending_add_read(struct ending *ending, const struct repository *repository,
			    const struct tips *tips)
{
	const char *root = ending->repositories->root, *outer = ending->repositories->outer;
	struct noted_repository noted = { repository->tree ? name_in(root, repository->tree) : "",
					  name_in(root, repository->log.common),
					  .log = repository->log.name };

	if (outer && path_below(repository->log.common, outer))
		ending_add(ending, &ending->outer_entries,
			   &(struct noted_repository){ "", name_in(outer, repository->log.common),
						       .log = noted.log });
	if (tips->is_stamped) {
		noted.git_stamp = repository->git_stamp;
		noted.file_stamp = repository->file_stamp;
		noted.index_lacks = repository->index_lacks;
		noted.tips = tips->digest;
		noted.directories = packed_of(&tips->directories);
		noted.files = packed_of(&tips->files);
	}
	ending_add(ending, &ending->entries, &noted);
}

static bool ending_keep_entry(struct ending *ending, const struct repository *repository)
{
	struct noted_repository noted = noted_repository_unpack(repository->noted);
	const char *name = module_name(ending->repositories, repository->log.git);

	if (!stamp_equals(noted.git_stamp, stamp_take(&ending->stamper, name, "")) ||
	    !tips_stamps_hold(&ending->stamper, name, noted.directories) ||
	    !tips_stamps_hold(&ending->stamper, name, noted.files))
		return false;
	if (noted.index_lacks == repository->index_lacks) {
		vec_push(&ending->entries, repository->noted);
	} else {
		noted.index_lacks = repository->index_lacks;
		ending_add(ending, &ending->entries, &noted);
	}
	return true;
}

static void repository_end(struct repository *repository, struct ending *ending)
{
	_cleanup_(tips_clear) struct tips tips = { 0 };
	struct tip_log *log = &repository->log;
	const struct stamper *stamper = NULL;

	if (repository->git_stamp.changed && module_name(ending->repositories, log->git))
		stamper = &ending->stamper;
	if (repository->noted.at) {
		if (ending->trusts_stamps && ending_keep_entry(ending, repository))
			return;
		tips_read(log->git, log->common, stamper, &tips);
		if (noted_has_tips(repository->noted, log->git, &tips))
			return ending_add_read(ending, repository, &tips);
		tips_clear(&tips);
		tip_log_open(log, ending->repositories->home, NULL, NULL);
	}
	if (tip_log_close(log, stamper, &tips))
		ending_add_read(ending, repository, &tips);
}

/*
 * A session can change a branch and keep its stamp. So stamps stand for the tips only if no session
 * has changed any file since the tips were read.
 */
static bool repositories_trust_stamps(const struct repositories *repositories, bool is_idle)
{
	const struct session_visit *visit = &repositories->visit;

	return is_idle && visit->was_alone && repositories->note.seal == visit->before.last;
}

void repositories_end(struct repositories *repositories, bool is_idle)
{
	struct ending ending = { repositories, .stamper.fd = -1 };
	uint64_t ended;

	if (!repositories->home)
		return;
	if (repositories->is_visiting) {
		visit_begin_end(&repositories->visit);
		visit_begin_end(&repositories->outer_visit);
	}
	if (repositories->all.count > 1)
		ending.stamper = stamper_open(repositories->modules);
	ending.trusts_stamps = repositories_trust_stamps(repositories, is_idle);
	vec_foreach(repository, &repositories->all) {
		repository_end(*repository, &ending);
		tip_log_clear(&(*repository)->log);
		free((*repository)->tree);
		free(*repository);
	}
	ended = visits_now();
	if (repositories->visit.is_last && (ending.entries.count || repositories->note.bytes))
		repository_note_write(repositories->home, repositories->root, &ending.entries,
				      ended, &repositories->note);
	if (repositories->outer_visit.is_last)
		repository_note_write(repositories->home, repositories->outer,
				      &ending.outer_entries, ended, &(struct packed_note){ 0 });
	if (repositories->is_visiting) {
		visit_end(&repositories->outer_visit, ended);
		visit_end(&repositories->visit, ended);
	}

	stamper_close(&ending.stamper);
	vec_clear(&ending.entries);
	vec_clear(&ending.outer_entries);
	strv_clear(&ending.fresh);
	stamper_close(&repositories->stamper);
	packed_note_clear(&repositories->note);
	vec_clear(&repositories->all);
	free(repositories->modules);
	*repositories = (struct repositories){ 0 };
}
