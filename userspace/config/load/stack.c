#include "config/load/stack.h"

#include "base/io.h"
#include "base/path.h"
#include "config/load/profile.h"
#include "config/load/store.h"
#include "config/parse/grants_file.h"

#define NOWHERE ((struct position){ 0 })

struct loader {
	struct stack *stack;
	const struct workspace *workspace;
	const struct stack_reader *reader;
	struct diag *diag;
};

static int load_file(const struct loader *loader, const char *name, struct position at,
		     struct source **ret);

static char *absolute_path(const char *name)
{
	_cleanup_free_ char *cwd = *name == '/' ? NULL : get_current_dir_name();
	_cleanup_free_ char *rest = xasprintf("/%s", startswith(name, "./") ?: name);

	return *name == '/' ? xstrdup(name) : path_extend(cwd ?: "/proc/self/cwd", rest);
}

static struct source *source_new(struct stack *stack, const char *name, char *path,
				 enum origin origin)
{
	struct source *source = xcalloc(1, sizeof(*source));

	*source = (struct source){ .name = xstrdup(name), .path = path, .origin = origin };
	vec_push(&stack->loaded, source);
	return source;
}

/* Strict denies what the default profile protects or asks for, and vets the same files. */
static int add_protections(struct stack *stack, struct source *strict, struct diag *diag)
{
	struct source *usual;
	int r = stack_add_profile(stack, PROFILE_DEFAULT, NOWHERE, &usual, diag);

	vec_foreach(clause, &usual->document.clauses) {
		struct clause copy = *clause;

		copy.needs_no_undo = false;
		/* An ask for private files stays out: it changes only what a default allows. */
		if (copy.effect == EFFECT_ASK && copy.when != WHEN_PRIVATE)
			copy.effect = EFFECT_DENY;
		if (copy.effect == EFFECT_DENY || copy.effect == EFFECT_QUIET)
			vec_push(&strict->document.clauses, copy);
	}
	strict->document.vet.packages = usual->document.vet.packages;
	vec_foreach(entry, &usual->document.vet.files)
		vec_push(&strict->document.vet.files, *entry);
	return r;
}

int stack_add_profile(struct stack *stack, const char *name, struct position at,
		      struct source **ret, struct diag *diag)
{
	_cleanup_free_ char *file = xasprintf("%s.yaml", name);
	int r;

	*ret = source_new(stack, file, xstrdup(file), ORIGIN_SHIPPED);
	(*ret)->addition = profile_is_addition(name);
	r = profile_parse(name, at, (*ret)->name, &(*ret)->document, diag);
	(*ret)->agent = (*ret)->document.agent;
	return r == 0 && streq(name, PROFILE_STRICT) ? add_protections(stack, *ret, diag) : r;
}

char *source_place(const struct source *source, struct position at)
{
	const char *file = source->origin == ORIGIN_SHIPPED ? at.file : source->path;
	size_t length = strlen(file), end = length + strlen(":0");
	char *place;

	/* Each rule has a place, and formatting them with xasprintf() would slow every launch. */
	for (unsigned int rest = at.line / 10; rest; rest /= 10)
		end++;
	place = xreallocarray(NULL, end + 1, 1);
	*(char *)mempcpy(place, file, length) = ':';
	for (place[end] = '\0'; --end > length; at.line /= 10)
		place[end] = (char)('0' + at.line % 10);
	return place;
}

const char *stack_profile(const struct stack *stack)
{
	return stack->read_only ? PROFILE_READ_ONLY : stack->profile;
}

bool stack_has_agent_profile(const struct stack *stack)
{
	vec_foreach(source, &stack->order)
		if ((*source)->agent)
			return true;
	return false;
}

static int load_base(const struct loader *loader, const char *name, struct position at)
{
	struct stack *stack = loader->stack;
	const char *earlier = stack_profile(stack), *given = name;
	int r;

	if (streq(name, PROFILE_READ_ONLY)) {
		stack->read_only = true;
		name = PROFILE_DEFAULT;
	}
	if (stack->base && streq(stack->profile, name))
		return 0;
	r = stack_add_profile(stack, name, at, &stack->base, loader->diag);
	if (r == 0 && stack->profile) {
		diag_set_at(loader->diag, at, "two base profiles: '%s' and '%s'", earlier, given);
		return diag_fix(loader->diag, -EINVAL, "keep one of them in -p and 'extends'");
	}
	if (r == 0)
		stack->profile = xstrdup(name);
	return r;
}

/* A base has its own place in the order, so ret is not set for one. */
static int load_profile(const struct loader *loader, const char *name, struct position at,
			struct source **ret)
{
	_cleanup_free_ char *file = xasprintf("%s.yaml", name);

	if (!profile_is_addition(name))
		return load_base(loader, name, at);
	vec_foreach(known, &loader->stack->loaded) {
		if ((*known)->addition && streq((*known)->name, file)) {
			*ret = *known;
			return 0;
		}
	}
	return stack_add_profile(loader->stack, name, at, ret, loader->diag);
}

/* The file that a reference names, from the file that holds it. */
static char *locate(const struct loader *loader, const struct source *from, const char *reference)
{
	_cleanup_free_ char *real = NULL;
	const char *beside = from->name, *slash;
	struct stat st;

	if (startswith(reference, "~/"))
		return path_extend(loader->workspace->home, reference + 1);
	if (*reference == '/' || !from->regular)
		return xstrdup(reference);
	/* A linked file's neighbours are where the file really is. */
	if (lstat(from->name, &st) == 0 && S_ISLNK(st.st_mode) && (real = realpath(beside, NULL)))
		beside = real;
	slash = strrchr(beside, '/');
	return xasprintf("%.*s%s", slash ? (int)(slash + 1 - beside) : 0, beside,
			 startswith(reference, "./") ?: reference);
}

static int load_extends(const struct loader *loader, struct source *source)
{
	int r = 0;

	source->loading = true;
	for (size_t i = 0; i < source->document.extends_count && r == 0; i++) {
		const struct node *reference = &source->document.extends[i];
		_cleanup_free_ char *name = NULL;
		struct source *extended = NULL;

		if (profile_is_name(reference->text)) {
			r = load_profile(loader, reference->text, reference->at, &extended);
		} else if (!loader->reader->first_only) {
			name = locate(loader, source, reference->text);
			r = load_file(loader, name, reference->at, &extended);
		}
		if (r == 0 && extended)
			vec_push(&source->extends, extended);
	}
	source->loading = false;
	return r;
}

static int cannot_read(const char *name, int error, struct position at, struct diag *diag)
{
	if (error == -EFBIG) {
		diag_set_at(diag, at, "%s is larger than %u MiB", name, DOCUMENT_MAX_BYTES >> 20);
		return diag_fix(diag, error, "name directories instead of their files");
	}
	diag_set_at(diag, at, "cannot read %s: %s", name,
		    error == -EBADFD ? "it is not a regular file" : strerror(-error));
	return diag_fix(diag, error, "name a policy file that you can read%s",
			at.file ? "; a relative path starts at this file's directory" : "");
}

static int load_file(const struct loader *loader, const char *name, struct position at,
		     struct source **ret)
{
	_cleanup_(buf_clear) struct buf text = { 0 };
	struct stack *stack = loader->stack;
	struct diag *diag = loader->diag;
	struct source *source;
	struct stat st;
	int r;

	/* Known files are recognised before the open, which for a FIFO would block. */
	if (stat(name, &st) < 0)
		return cannot_read(name, -errno, at, diag);
	vec_foreach(known, &stack->loaded) {
		*ret = *known;
		if ((*known)->origin == ORIGIN_SHIPPED || (*known)->device != st.st_dev ||
		    (*known)->inode != st.st_ino)
			continue;
		if (!(*known)->loading)
			return 0;
		diag_set_at(diag, at, "%s extends itself through this entry", (*known)->name);
		return diag_fix(diag, -EINVAL, "remove the entry");
	}
	if (stack->loaded.count >= STACK_MAX_FILES) {
		diag_set_at(diag, at, "more than %d policy files", STACK_MAX_FILES);
		return diag_fix(diag, -EINVAL, "merge some of them");
	}

	if (loader->reader->read)
		r = loader->reader->read(loader->reader->context, name, &text);
	else
		r = io_read_file(AT_FDCWD, name, DOCUMENT_MAX_BYTES, &text);
	if (r < 0)
		return cannot_read(name, r, at, diag);
	*ret = source = source_new(stack, name, absolute_path(name), ORIGIN_USER);
	source->regular = S_ISREG(st.st_mode);
	source->device = st.st_dev;
	source->inode = st.st_ino;
	r = document_parse(source->name, text.at, text.count, &source->document, diag);
	source->agent = source->document.agent;
	return r ?: load_extends(loader, source);
}

static int load_reference(const struct loader *loader, const char *reference, struct source **ret)
{
	return profile_is_name(reference) ? load_profile(loader, reference, NOWHERE, ret) :
					    load_file(loader, reference, NOWHERE, ret);
}

static void add_in_order(struct stack *stack, struct source *source)
{
	if (source->ordered)
		return;
	source->ordered = true;
	vec_foreach(extended, &source->extends)
		add_in_order(stack, *extended);
	vec_push(&stack->order, source);
}

static bool base_is_none(const struct stack *stack)
{
	return stack->profile && streq(stack->profile, PROFILE_NONE);
}

/* Adds the user's policy in a directory, if there is one, to what root extends. */
static int load_user_policy(const struct loader *loader, const char *directory, struct source *root)
{
	_cleanup_free_ char *path = path_extend(directory, STORE_POLICY);
	struct source *source = NULL;
	struct stat st;
	int r;

	/* A dangling link is not absent, and nor is what cannot be looked up. */
	if (lstat(path, &st) < 0 && (errno == ENOENT || errno == ENOTDIR))
		return 0;
	r = load_file(loader, path, NOWHERE, &source);
	if (r < 0)
		return r;
	if (base_is_none(loader->stack)) {
		diag_set_at(loader->diag, (struct position){ .file = path },
			    "this file extends '" PROFILE_NONE "', under which it is not read");
		return diag_fix(loader->diag, -EINVAL, "pass '-p " PROFILE_NONE "' instead");
	}
	vec_push(&root->extends, source);
	return 0;
}

bool stack_takes_approvals(const struct stack *stack)
{
	return !base_is_none(stack) && !streq(stack->profile, PROFILE_STRICT);
}

static int load_saved_grants(const struct loader *loader, const char *directory,
			     struct source *root)
{
	_cleanup_free_ char *path = path_extend(directory, STORE_GRANTS);
	_cleanup_(grants_file_clear) struct grants_file file = { 0 };
	_cleanup_(buf_clear) struct buf text = { 0 };
	struct source *source;
	int r = store_read(path, &text, loader->diag);

	if (r < 0 || !text.count)
		return r;
	source = source_new(loader->stack, path, xstrdup(path), ORIGIN_USER);
	source->saved = true;
	r = grants_file_parse(source->name, text.at, text.count, &file, loader->diag);
	if (r < 0)
		return r;
	grants_file_select(&file, loader->workspace->root, &source->document);
	vec_push(&root->extends, source);
	return 0;
}

static void source_clear(struct source *source)
{
	document_clear(&source->document);
	vec_clear(&source->extends);
	strv_clear(&source->texts);
	vec_clear(&source->holes);
	free(source->name);
	free(source->path);
}

int stack_load(const char *const *references, size_t count, const struct strv *implied,
	       const struct workspace *workspace, struct stack *ret, struct diag *diag)
{
	_cleanup_(source_clear) struct source given = { 0 }, user = { 0 }, added = { 0 };
	const struct loader loader = { ret, workspace, &(struct stack_reader){ 0 }, diag };
	int r = 0;

	*ret = (struct stack){ 0 };
	store_directories(workspace->home, &ret->config_directories);

	/* These come first, because the base that they choose decides what else is read. */
	for (size_t i = 0; i < count && r == 0; i++) {
		struct source *source = NULL;

		r = load_reference(&loader, references[i], &source);
		if (r == 0 && source)
			vec_push(&given.extends, source);
	}
	vec_foreach(directory, &ret->config_directories)
		if (r == 0 && !base_is_none(ret))
			r = load_user_policy(&loader, *directory, &user);
	if (r == 0 && !ret->base)
		r = load_base(&loader, PROFILE_DEFAULT, NOWHERE);
	for (size_t i = 0; i < implied->count && r == 0 && !base_is_none(ret); i++) {
		vec_push(&added.extends, NULL);
		r = load_reference(&loader, implied->at[i], &vec_last(&added.extends));
	}
	vec_foreach(directory, &ret->config_directories)
		if (r == 0 && stack_takes_approvals(ret))
			r = load_saved_grants(&loader, *directory, &user);
	if (r < 0)
		return r;

	add_in_order(ret, ret->base);
	if (added.extends.count) {
		ret->agent = added.extends.at[0];
		ret->agent->agent = true;
	}
	vec_foreach(source, &added.extends)
		add_in_order(ret, *source);
	vec_foreach(source, &user.extends)
		add_in_order(ret, *source);
	vec_foreach(source, &given.extends)
		add_in_order(ret, *source);
	return 0;
}

int stack_load_file(const char *path, const struct workspace *workspace,
		    const struct stack_reader *reader, struct stack *ret, struct diag *diag)
{
	const struct loader loader = { ret, workspace, reader, diag };
	struct source *source = NULL;
	int r;

	*ret = (struct stack){ 0 };
	r = load_file(&loader, path, NOWHERE, &source);
	if (r < 0)
		return r;
	if (ret->base)
		add_in_order(ret, ret->base);
	add_in_order(ret, source);
	return 0;
}

uint64_t stack_limit(const struct stack *stack, enum limit_kind kind)
{
	uint64_t limit = LIMIT_NONE;

	vec_foreach(source, &stack->order)
		limit = (*source)->document.limits[kind] ?: limit;
	return limit;
}

void stack_clear(struct stack *stack)
{
	vec_foreach(source, &stack->loaded) {
		source_clear(*source);
		free(*source);
	}
	vec_clear(&stack->loaded);
	vec_clear(&stack->order);
	strv_clear(&stack->config_directories);
	free(stack->profile);
	*stack = (struct stack){ 0 };
}
