/* A renamed directory, which can bring many files to watched names at once, or take them away. */
#include "vet/vet_internal.h"

#include "base/path.h"
#include "rules/pattern.h"

/* The kernel lets no session use a deeper path. */
#define MAX_DEPTH 256

static const struct contents no_file = { .bytes.at = "" };

struct walk {
	struct vet *vet;
	const char *from; /* NULL once it has moved */
	const char *to;
	bool (*visit)(struct walk *walk, const struct vet_file *file, const char *inside,
		      bool is_link);
};

static int directory_open(const struct walk *walk, const struct vet_file *file,
			  const struct stat *st)
{
	/* The session may have taken the modes away since the directory was looked through. */
	if (!walk->from && (~st->st_mode & (S_IRUSR | S_IXUSR)) &&
	    fchmodat(file->directory, file->name, st->st_mode | S_IRUSR | S_IXUSR,
		     AT_SYMLINK_NOFOLLOW) < 0)
		return -1;
	return openat(file->directory, file->name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* Returns false as soon as a visit does, or something cannot be looked at. */
static bool walk_below(struct walk *walk, const struct vet_file *file, const char *inside,
		       int depth)
{
	_cleanup_(closedirp) DIR *directory = NULL;
	const struct dirent *entry;
	bool is_good = true;
	struct stat st = vet_file_stat(file);
	int fd;

	if (!S_ISDIR(st.st_mode))
		return !st.st_mode || !depth || S_ISSOCK(st.st_mode) ||
		       walk->visit(walk, file, inside, S_ISLNK(st.st_mode));
	fd = depth < MAX_DEPTH ? directory_open(walk, file, &st) : -1;
	directory = fd < 0 ? NULL : fdopendir(fd);
	while (directory && (is_good || !walk->from) && (entry = readdir(directory))) {
		_cleanup_free_ char *below = xasprintf("%s/%s", inside, entry->d_name);
		const struct vet_file child = { fd, (char *)entry->d_name };

		if (entry->d_type == DT_REG)
			is_good &= walk->visit(walk, &child, below, false);
		else if (!streq(entry->d_name, ".") && !streq(entry->d_name, ".."))
			is_good &= walk_below(walk, &child, below, depth + 1);
	}
	return directory && is_good;
}

static bool watch_has_format(const struct watchlist *list, const struct watch *watch,
			     const struct vet_entry *entry)
{
	vec_foreach(rule, &watch->rules)
		if (list->entries.at[*rule] == entry ||
		    (list->entries.at[*rule]->format == entry->format &&
		     entry->format != VET_FORMAT_JSON))
			return true;
	return false;
}

/* What a watched file led to keeps being watched under its new name. */
static void leads_follow(struct vet *vet, const struct watch *before, const char *path)
{
	_cleanup_free_ char *quoted = pattern_quote(path);
	_cleanup_free_ char *pattern = xasprintf("%s" PATTERN_EXACT, quoted);

	vec_foreach(rule, &before->rules) {
		const struct lead lead = { vet->watchlist->entries.at[*rule], pattern,
					   (char *)path };

		if (vet->watchlist->policy.rules.at[*rule].origin == ORIGIN_BUILTIN &&
		    !lead_is_watched(vet->watchlist, &lead))
			vet->must_send_watchlist |=
				watchlist_add(vet->watchlist, lead.entry, pattern);
	}
}

static bool visit_before(struct walk *walk, const struct vet_file *file, const char *inside,
			 bool is_link)
{
	_cleanup_free_ char *from = path_extend(walk->from, inside);
	_cleanup_free_ char *to = path_extend(walk->to, inside);
	_cleanup_(watch_clear) struct watch before = { 0 }, after = { 0 };
	_cleanup_(contents_clear) struct contents contents = { 0 };
	_cleanup_(findings_clear) struct findings findings = { 0 };
	unsigned int how = is_link ? WATCH_LINK : 0;
	struct vet *vet = walk->vet;
	bool is_vetted = true;

	watchlist_find(vet->watchlist, from, how, &before);
	if (before.rules.count)
		leads_follow(vet, &before, to);
	watchlist_find(vet->watchlist, to, how | WATCH_ANY_CASE, &after);
	if ((!before.rules.count && !after.rules.count) || pending_find(vet, file))
		return true;
	/* A reader outside may have it open, and the session could then write it unseen. */
	if (!after.rules.count)
		return vet_file_renew(file) == 0;

	contents = vet_file_read(file);
	vec_foreach(rule, &after.rules)
		is_vetted &= watch_has_format(vet->watchlist, &before,
					      vet->watchlist->entries.at[*rule]);
	/* The contents are accepted, but relative names in them may now lead to other files. */
	if (is_vetted)
		inspector_accept(&vet->inspector, to, &contents);
	return approval_rule(vet, to, &no_file, &contents, &findings) == VETTED_PASSES;
}

bool move_prepare(struct vet *vet, const struct vet_file *from, const char *to)
{
	_cleanup_free_ char *path = vet_file_path(from);
	struct walk walk = { vet, path, to, visit_before };

	return walk_below(&walk, from, "", 0) && vet_send_watchlist(vet) == 0;
}

static bool visit_after(struct walk *walk, const struct vet_file *file, const char *inside,
			bool is_link)
{
	_cleanup_(store_record_clear) struct store_record record = { 0 };
	_cleanup_(findings_clear) struct findings findings = { 0 };
	struct vet *vet = walk->vet;
	struct held held;
	struct stat st;
	bool is_sealed;

	record.path = path_extend(walk->to, inside);
	if (!watchlist_covers(vet->watchlist, record.path,
			      (is_link ? WATCH_LINK : 0) | WATCH_ANY_CASE) ||
	    pending_find(vet, file))
		return true;
	st = vet_file_stat(file);
	is_sealed = !S_ISREG(st.st_mode) || (st.st_nlink == 1 && vet_file_has_writer(file) == 0) ||
		    vet_file_renew(file) == 0;
	record.new = vet_file_read(file);
	if (approval_rule(vet, record.path, &no_file, &record.new, &findings) == VETTED_PASSES &&
	    is_sealed)
		return true;
	findings_add_lines(&findings, &record.lines);
	held = hold_back_written(vet->held_directory, file, &record);
	vec_push(&vet->held, held);
	return !held.error;
}

void move_finish(struct vet *vet, const struct vet_file *moved)
{
	_cleanup_free_ char *path = vet_file_path(moved);
	struct walk walk = { vet, NULL, path, visit_after };

	walk_below(&walk, moved, "", 0);
}
