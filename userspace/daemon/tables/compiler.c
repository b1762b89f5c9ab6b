#include "daemon/tables/compiler.h"

#include <malloc.h>
#include <sodium.h>
#include <sys/mman.h>

#include "base/io.h"
#include "table/exchange.h"

/* Large results have a limit of their own, so that one of them does not push out all the others. */
#define LARGE_BYTES (4U << 20)
#define KEPT_BYTES (16U << 20)
#define LARGE_KEPT_BYTES (64U << 20)
/* In the search for a similar policy, a rule more or less counts as so many bytes. */
#define RULE_WEIGHT 256

static size_t compilation_bytes(const struct compilation *compilation)
{
	size_t copies = compilation->shared >= 0 && !compilation->is_view ? 2 : 1;

	return compilation->input.capacity + compilation->index_bytes +
	       copies * compilation->template.table.page_count * sizeof(struct table_page);
}

static void compilation_leave_base(struct compilation *compilation)
{
	if (compilation->base)
		TAKE_PTR(compilation->base)->users--;
}

static void compilation_free(struct compilation *compilation)
{
	vec_forget(&compilation->compiler->all, compilation);
	if (compilation->job)
		job_cancel(compilation->job);
	compilation_leave_base(compilation);
	closep(&compilation->index);
	if (compilation->is_view)
		maps_unview_table(&compilation->template.table);
	template_clear(&compilation->template);
	closep(&compilation->shared);
	buf_clear(&compilation->input);
	diag_clear(&compilation->diag);
	free(compilation);
}

static void compiler_trim(struct compiler *compiler)
{
	size_t room[] = { KEPT_BYTES, LARGE_KEPT_BYTES };

	for (size_t i = compiler->all.count; i-- > 0;) {
		struct compilation *compilation = compiler->all.at[i];
		size_t bytes = compilation_bytes(compilation), *left = &room[bytes > LARGE_BYTES];

		if (compilation->users)
			continue;
		if (compilation->job || compilation->error || bytes > *left)
			compilation_free(compilation);
		else
			*left -= bytes;
	}
}

/* Without its index a table is merely no base. The seals keep each worker from changing it. */
static void compilation_keep_index(struct compilation *compilation, const struct buf *index)
{
	_cleanup_close_ int fd = memfd_create("index", MFD_CLOEXEC | MFD_ALLOW_SEALING);

	if (fd < 0 || io_write_fd(fd, index->at, index->count) < 0 ||
	    fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) < 0)
		return;
	compilation->index = TAKE_FD(fd);
	compilation->index_bytes = index->count;
}

static void on_compiled(void *context, int error, struct buf *output, struct diag *diag)
{
	_cleanup_(buf_clear) struct buf index = { 0 };
	struct compilation *compilation = context;
	struct compile_base base = { 0 };

	compilation->job = NULL;
	if (compilation->base)
		base = (struct compile_base){ &compilation->base->template,
					      compilation->base->rule_count };
	if (!error)
		error = compile_result_read(output, base, compilation->rule_count,
					    &compilation->template, &index, diag);
	if (!error && index.count && !compilation->lineage.is_from_session)
		compilation_keep_index(compilation, &index);
	compilation_leave_base(compilation);
	compilation->error = error;
	compilation->diag = *diag;
	*diag = (struct diag){ 0 };
	compilation->compiler->on_done(compilation->compiler->context);
}

/* Comparing costs less than hashing, and a user's next launch usually has the rules of the last. */
static const struct compilation *compilation_find_repeated(const struct compiler *compiler,
							   const struct compile_order *order)
{
	for (size_t i = compiler->all.count; order->has_blanks && i-- > 0;) {
		const struct compilation *last = compiler->all.at[i];

		if (last->queue.uid == order->queue.uid && last->input.count == order->input.count)
			return memcmp(last->input.at, order->input.at, last->input.count) ? NULL :
											    last;
	}
	return NULL;
}

/* No client learns the key or a hash, so none can make two inputs collide. */
void compiler_hash(const struct compiler *compiler, struct compile_order *order)
{
	static unsigned char key[crypto_onetimeauth_KEYBYTES];
	const struct compilation *same = compilation_find_repeated(compiler, order);

	_Static_assert(POLICY_HASH_BYTES == crypto_onetimeauth_BYTES, "the hash is Poly1305");
	if (same) {
		memcpy(order->hash, same->hash, sizeof(order->hash));
		return;
	}
	if (sodium_is_zero(key, sizeof(key)))
		crypto_onetimeauth_keygen(key);
	crypto_onetimeauth(order->hash, (const void *)order->input.at, order->input.count, key);
	order->hash[0] ^= order->has_blanks;
}

/* Nobody waits for a job in another queue, which may be a slow one. */
static struct compilation *compilation_find(const struct compiler *compiler,
					    const struct compile_order *order)
{
	vec_foreach(entry, &compiler->all) {
		struct compilation *compilation = *entry;

		if (!compilation->error &&
		    memcmp(compilation->hash, order->hash, sizeof(compilation->hash)) == 0 &&
		    compilation->queue.uid == order->queue.uid &&
		    (!compilation->job || compilation->queue.lane == order->queue.lane))
			return compilation;
	}
	return NULL;
}

static size_t distance(size_t one, size_t other)
{
	return one > other ? one - other : other - one;
}

/* This goes by size alone. The worker compiles in full if it finds that the guess was poor. */
static struct compilation *base_find(const struct compiler *compiler,
				     const struct compile_order *order)
{
	size_t least = order->input.count / 2;
	struct compilation *best = NULL;

	vec_foreach(entry, &compiler->all) {
		struct compilation *base = *entry;
		size_t apart = distance(base->input_bytes, order->input.count) +
			       RULE_WEIGHT * distance(base->rule_count, order->rule_count);

		if (base->index_bytes && base->queue.uid == order->queue.uid &&
		    base->lineage.kind == order->lineage.kind &&
		    !base->input.count == !order->has_blanks && apart <= least) {
			least = apart;
			best = base;
		}
	}
	return best;
}

static struct compilation *compilation_use(struct compilation *compilation)
{
	struct compiler *compiler = compilation->compiler;

	vec_forget(&compiler->all, compilation);
	vec_push(&compiler->all, compilation);
	compilation->users++;
	return compilation;
}

static struct compilation *compilation_start(struct compiler *compiler, struct compile_order *order)
{
	struct compilation *compilation = xcalloc(1, sizeof(*compilation));
	struct compilation *base = base_find(compiler, order);
	const struct compile_request request = { order->has_blanks, !order->lineage.is_from_session,
						 base != NULL, base ? base->index : -1 };

	*compilation = (struct compilation){ compiler,
					     order->queue,
					     order->lineage,
					     .rule_count = order->rule_count,
					     .input_bytes = order->input.count,
					     .base = base ? compilation_use(base) : NULL,
					     .index = -1,
					     .shared = -1 };
	memcpy(compilation->hash, order->hash, sizeof(compilation->hash));
	if (order->has_blanks)
		buf_add(&compilation->input, order->input.at, order->input.count);
	buf_add(&order->input, &request, sizeof(request));
	compilation->job = job_start(
		compiler->workers,
		(struct job_order){ order->queue, "compile-request", .input = order->input,
				    .lent = base ? &base->index : NULL, .done = on_compiled,
				    .context = compilation });
	order->input = (struct buf){ 0 };
	return compilation;
}

struct compilation *compiler_want(struct compiler *compiler, struct compile_order *order)
{
	return compilation_use(compilation_find(compiler, order) ?:
				       compilation_start(compiler, order));
}

/* A view keeps the kernel's pages after the slot is emptied, so the daemon needs no copy. */
static void compilation_drop_copy(struct compilation *compilation, __u32 slot)
{
	struct table view;

	if (compilation->is_view || maps_view_table(compilation->compiler->maps, slot, &view) < 0)
		return;
	table_clear(&compilation->template.table);
	compilation->template.table = view;
	compilation->is_view = true;
	/* A full compilation is rare, and has taken more memory than all else does. */
	if (compilation->index_bytes)
		malloc_trim(0);
}

int compilation_install(struct compilation *compilation, __u32 slot, const char *digits)
{
	const struct maps *maps = compilation->compiler->maps;
	const struct table *table = &compilation->template.table;
	bool has_own_page;
	int r = -ENOENT;

	if (compilation->shared < 0 && template_is_shareable(&compilation->template))
		compilation->shared = maps_make_pages(table, table->page_count - 1);
	template_fill(&compilation->template, digits);
	if (compilation->shared >= 0)
		r = maps_put_shared_table(maps, slot, compilation->shared, table);
	has_own_page = r == 0;
	/* An own page needs contiguous memory at once, and a whole table does not. */
	if (r < 0)
		r = maps_put_table(maps, slot, table);
	if (r == 0 && (has_own_page || !compilation->template.gaps.count))
		compilation_drop_copy(compilation, slot);
	template_wipe(&compilation->template, digits);
	return r;
}

int compilation_refill(struct compilation *compilation, __u32 slot, struct table *view,
		       const char *digits)
{
	const struct table *table = &compilation->template.table;
	int r;

	template_fill(&compilation->template, digits);
	r = maps_put_own_page(compilation->compiler->maps, slot, view,
			      &table->pages[table->page_count - 1]);
	template_wipe(&compilation->template, digits);
	return r;
}

void compilation_release(struct compilation *compilation)
{
	if (compilation && !--compilation->users)
		compiler_trim(compilation->compiler);
}
