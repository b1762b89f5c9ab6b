#include "vet/inspect.h"

#include "base/path.h"
#include "base/timestamp.h"
#include "config/workspace/git_settings.h"
#include "vet/store.h"

/* The limit for each directory that a change leads to. */
#define MAX_LISTED_FILES 256
/* A .env with more lines than this that are not harmless is compared with no example. */
#define MAX_EXAMPLE_LINES 1000

char *inspect_stamp(const char *path, const struct contents *contents)
{
	_cleanup_free_ char *sum = bytes_sum(contents->bytes.at, contents->bytes.count);
	_cleanup_free_ char *whole = xasprintf("%s %o %s", sum, contents->mode & S_IFMT, path);

	return bytes_sum(whole, strlen(whole));
}

void inspector_accept(struct inspector *inspector, const char *path,
		      const struct contents *contents)
{
	if (contents->mode && !contents->is_cut)
		strv_take_unique(&inspector->accepted, inspect_stamp(path, contents));
}

static bool entry_knows(const struct vet_entry *entry, const char *sum)
{
	for (size_t i = 0; i < entry->known.count; i++)
		if (strcasecmp(entry->known.at[i].text, sum) == 0)
			return true;
	return false;
}

static bool is_known(const struct watchlist *watchlist, const char *path,
		     const struct contents *contents)
{
	_cleanup_(watch_clear) struct watch watch = { 0 };
	_cleanup_free_ char *sum = bytes_sum(contents->bytes.at, contents->bytes.count);
	bool is_listed = false;

	watchlist_find(watchlist, path, 0, &watch);
	vec_foreach(rule, &watch.rules)
		is_listed |= entry_knows(watchlist->entries.at[*rule], sum);
	vec_foreach(entry, &watchlist->all_entries)
		is_listed |= !(*entry)->match.count && entry_knows(*entry, sum);
	return is_listed && S_ISREG(contents->mode);
}

static void approvals_read(struct inspector *inspector)
{
	if (!inspector->has_read_approvals)
		store_read_approvals(inspector->workspace->home, &inspector->approved);
	inspector->has_read_approvals = true;
}

void inspector_approve(struct inspector *inspector, const char *path,
		       const struct contents *contents)
{
	_cleanup_free_ char *stamp = inspect_stamp(path, contents);

	approvals_read(inspector);
	if (strv_contains(&inspector->approved, stamp))
		return;
	store_add_approval(inspector->workspace->home, stamp);
	strv_add(&inspector->approved, stamp);
}

/* Git copies the user's own templates into each new repository. */
static bool is_template(const struct workspace *workspace, const char *path,
			const struct contents *contents)
{
	vec_foreach(setting, &workspace->git_values) {
		_cleanup_(contents_clear) struct contents template = { 0 };
		_cleanup_free_ char *directory = NULL, *hook = NULL, *real = NULL;

		if (!streq(setting->key, "init.templatedir") || !strchr("/~", *setting->value))
			continue;
		directory = git_settings_absolute(workspace, "/", setting->value);
		hook = xasprintf("%s/hooks/%s", directory ?: "", basename(path));
		real = realpath(hook, NULL);
		if (real && !streq(real, path))
			template = vet_file_read_path(real);
		if (contents_equal(&template, contents))
			return true;
	}
	return false;
}

static bool is_trusted(struct inspector *inspector, const char *path,
		       const struct contents *contents)
{
	_cleanup_free_ char *stamp = NULL;

	if (contents->is_cut || !(S_ISREG(contents->mode) || S_ISLNK(contents->mode)))
		return false;
	if (is_known(inspector->watchlist, path, contents))
		return true;
	approvals_read(inspector);
	stamp = inspect_stamp(path, contents);
	if (strv_contains(&inspector->accepted, stamp) ||
	    strv_contains(&inspector->approved, stamp))
		return true;
	if (strstr(path_below(path, inspector->workspace->root) ?: path, "/.git/"))
		return is_template(inspector->workspace, path, contents);
	if (!inspector->history || !history_has(inspector->history, path, contents))
		return false;
	vec_push(&inspector->accepted, TAKE_PTR(stamp));
	return true;
}

static void compare_by_entry(const struct revision *revision, const struct vet_entry *entry,
			     struct strv *out, struct leads *leads)
{
	_cleanup_(git_config_clear) struct git_config settings = { 0 };

	if (S_ISLNK(revision->new->mode))
		vec_push(out, xasprintf("link to %s", revision->new->bytes.at));
	else if (!S_ISREG(revision->new->mode))
		strv_add(out, "make it a special file");
	else if (entry->format == VET_FORMAT_GIT_CONFIG)
		format_compare_git_config(revision, entry, out, &settings);
	else if (revision->new->is_cut)
		strv_add(out, "write more than can be vetted");
	else if (entry->format == VET_FORMAT_GIT_POINTER)
		format_compare_git_pointer(revision, out);
	else if (entry->format == VET_FORMAT_JSON)
		format_compare_json(revision, entry, out);
	else if (entry->format == VET_FORMAT_LINES || entry->format == VET_FORMAT_DOTENV)
		format_compare_lines(revision, entry, out);
	else
		format_compare_text(revision, out);
	if (leads)
		leads_add_settings(leads, revision->path, &settings);
}

static void subject_add(struct buf *subject, const char *path, const struct vet_entry *entry,
			const struct strv *lines, const struct contents *contents)
{
	_cleanup_free_ char *stamp = NULL;

	buf_add(subject, path, strlen(path) + 1);
	vec_foreach(line, lines)
		buf_add(subject, *line, strlen(*line) + 1);
	/* A line of a diff does not determine the contents, as a "set" line does. */
	if (entry->format == VET_FORMAT_TEXT || strchr("+-=", *lines->at[0])) {
		stamp = inspect_stamp(path, contents);
		buf_add_str(subject, stamp);
	}
}

/* A session may have written the file before anything led to it. */
static void describe_lead_file(struct inspector *inspector, const struct lead *lead,
			       const char *path, struct findings *findings)
{
	_cleanup_(contents_clear) struct contents contents = { 0 }, none = { 0 };
	const struct revision revision = { inspector->watchlist, inspector->workspace, path, &none,
					   &contents };
	_cleanup_(strv_clear) struct strv lines = { 0 };
	_cleanup_free_ char *heading = xasprintf("which leads to %s:", path);
	const struct contents *settled = NULL;
	struct stat st;

	/* No session wrote a file of root's, or a watched one that is older than the session. */
	if (lstat(path, &st) < 0 || S_ISDIR(st.st_mode) || (st.st_uid == 0 && getuid() != 0) ||
	    (timespec_is_before(&st.st_ctim, &inspector->started) &&
	     lead_is_watched(inspector->watchlist, lead)) ||
	    strv_contains(&findings->lead_lines, heading))
		return;
	buf_add_str(&none.bytes, "");
	if (inspector->find_settled)
		settled = inspector->find_settled(inspector->context, path);
	contents = settled ? contents_copy(settled) : vet_file_read_path(path);
	if (!contents.mode)
		return;
	compare_by_entry(&revision, lead->entry, &lines, NULL);
	if (!lines.count || is_trusted(inspector, path, &contents))
		return;
	subject_add(&findings->subject, path, lead->entry, &lines, &contents);
	strv_add(&findings->lead_lines, heading);
	vec_foreach(line, &lines)
		strv_add(&findings->lead_lines, *line);
}

static void describe_leads(struct inspector *inspector, struct findings *findings)
{
	vec_foreach(lead, &findings->leads) {
		_cleanup_(strv_clear) struct strv files = { 0 };

		if (!lead_list_files(lead, MAX_LISTED_FILES, &files))
			vec_push(&findings->lead_lines,
				 xasprintf("which leads to more files than can be shown, in %s",
					   lead->pattern));
		vec_foreach(file, &files)
			describe_lead_file(inspector, lead, *file, findings);
	}
}

static enum timing timing_of(const struct vet_entry *entry, const struct revision *revision)
{
	_cleanup_free_ char *git = format_git_directory_of(revision->workspace, revision->path);

	if (git && entry->format == VET_FORMAT_LINES)
		return TIMING_UNASKED;
	if (git || entry->format == VET_FORMAT_GIT_POINTER)
		return TIMING_AT_ONCE;
	return entry->watched.count && entry->format != VET_FORMAT_DOTENV ? TIMING_AT_ONCE :
									    TIMING_AT_END;
}

/* An example has placeholders such as <key>. Those that the user has committed may be copied. */
static void lines_drop_examples(struct inspector *inspector, const struct revision *revision,
				const struct vet_entry *entry, struct strv *lines)
{
	static const char *const names[] = { "example", "sample", "template", "dist" };
	int length = (int)(strrchr(revision->path, '/') - revision->path);

	if (!inspector->history || lines->count > MAX_EXAMPLE_LINES)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(names) && lines->count; i++) {
		_cleanup_free_ char *path =
			xasprintf("%.*s/.env.%s", length, revision->path, names[i]);
		_cleanup_(contents_clear) struct contents example = vet_file_read_path(path);
		_cleanup_(strv_clear) struct strv others = { 0 };
		struct revision from_example = *revision;

		if (!S_ISREG(example.mode) || example.is_cut ||
		    !history_has(inspector->history, path, &example))
			continue;
		from_example.old = &example;
		compare_by_entry(&from_example, entry, &others, NULL);
		for (size_t j = lines->count; j--;) {
			if (!strv_contains(&others, lines->at[j])) {
				free(lines->at[j]);
				vec_remove(lines, j);
			}
		}
	}
}

/* Every rule that covers the file must find it harmless. */
static void inspect_by_rules(struct inspector *inspector, const struct revision *revision,
			     const struct watch *watch, struct findings *findings)
{
	vec_foreach(rule, &watch->rules) {
		const struct vet_entry *entry = inspector->watchlist->entries.at[*rule];
		_cleanup_(strv_clear) struct strv lines = { 0 };
		bool is_first;

		compare_by_entry(revision, entry, &lines, &findings->leads);
		if (entry->format == VET_FORMAT_DOTENV)
			lines_drop_examples(inspector, revision, entry, &lines);
		/* A comparison as text shows all that any other format would. */
		if (!lines.count || (findings->entry && findings->entry->format == VET_FORMAT_TEXT))
			continue;
		if (entry->format == VET_FORMAT_TEXT)
			strv_clear(&findings->lines);
		is_first = !findings->lines.count;
		findings->entry = entry;
		findings->rule = *rule;
		vec_foreach(line, &lines)
			if (is_first || !strv_contains(&findings->lines, *line))
				strv_add(&findings->lines, *line);
	}
}

void inspect_change(struct inspector *inspector, const char *path, const struct contents *old,
		    const struct contents *new, struct findings *ret)
{
	const struct revision revision = { inspector->watchlist, inspector->workspace, path, old,
					   new };
	_cleanup_(watch_clear) struct watch watch = { 0 };
	unsigned int how = S_ISLNK(new->mode) ? WATCH_LINK : 0;

	*ret = (struct findings){ .leads = { .watchlist = inspector->watchlist,
					     .workspace = inspector->workspace } };
	if (!new->mode || contents_equal(old, new) || format_is_ref(&revision))
		return;
	watchlist_find(inspector->watchlist, path, how, &watch);
	/* The kernel also watches other spellings, in a directory that ignores case. */
	if (!watch.rules.count)
		watchlist_find(inspector->watchlist, path, how | WATCH_ANY_CASE, &watch);
	inspect_by_rules(inspector, &revision, &watch, ret);
	/* A file with no rule is still vetted, as the kernel may know it by a mount's name. */
	if (!watch.rules.count && !watchlist_is_temporary(path) &&
	    !watchlist_covers(inspector->watchlist, path, how | WATCH_ANY_CASE | WATCH_AS_KERNEL)) {
		ret->entry = &watchlist_text_entry;
		ret->rule = SIZE_MAX;
		compare_by_entry(&revision, ret->entry, &ret->lines, NULL);
	}
	if (!ret->lines.count)
		return;
	ret->timing = timing_of(ret->entry, &revision);
	subject_add(&ret->subject, path, ret->entry, &ret->lines, new);
	ret->own_subject_bytes = ret->subject.count;
	if (ret->timing != TIMING_UNASKED && is_trusted(inspector, path, new))
		strv_clear(&ret->lines);
	leads_add_file(&ret->leads, path, &watch, new);
	describe_leads(inspector, ret);
}

void findings_clear(struct findings *findings)
{
	strv_clear(&findings->lines);
	strv_clear(&findings->lead_lines);
	buf_clear(&findings->subject);
	leads_clear(&findings->leads);
}

void inspector_clear(struct inspector *inspector)
{
	strv_clear(&inspector->accepted);
	strv_clear(&inspector->approved);
}

void findings_add_lines(const struct findings *findings, struct strv *out)
{
	vec_foreach(line, &findings->lines)
		strv_add(out, *line);
	vec_foreach(line, &findings->lead_lines)
		strv_add(out, *line);
}
