#include "daemon/tables/compiler.h"

#include <sodium.h>

#include "daemon/tables/store.h"

static size_t build_bytes(const struct build *build)
{
	size_t copies = build->shared >= 0 ? 2 : 1;

	return build->input.capacity +
	       copies * build->template.table.page_count * sizeof(struct table_page);
}

static void build_free(struct build *build)
{
	vec_forget(&build->daemon->builds, build);
	if (build->job)
		job_cancel(build->job);
	template_clear(&build->template);
	closep(&build->shared);
	buf_clear(&build->input);
	diag_clear(&build->diag);
	free(build);
}

/* The list has those that were wanted last at its end. */
static void builds_trim(struct daemon *daemon)
{
	size_t room[] = { BUILDS_KEPT_BYTES, LARGE_BUILDS_KEPT_BYTES };

	for (size_t i = daemon->builds.count; i-- > 0;) {
		struct build *build = daemon->builds.at[i];
		size_t bytes = build_bytes(build), *left = &room[bytes > BUILD_LARGE_BYTES];

		if (build->users)
			continue;
		if (build->job || build->error || bytes > *left)
			build_free(build);
		else
			*left -= bytes;
	}
}

static void on_compiled(void *context, int error, struct buf *output, struct diag *diag)
{
	struct build *build = context;

	build->job = NULL;
	build->error = error ?: template_read(output, build->rule_count, &build->template, diag);
	build->diag = *diag;
	*diag = (struct diag){ 0 };
	table_store_advance(build->daemon);
}

void build_order_seal(struct build_order *order)
{
	crypto_generichash(order->hash, sizeof(order->hash), (const void *)order->input.at,
			   order->input.count, NULL, 0);
	order->hash[0] ^= order->has_blanks;
}

/* Nobody waits for a job in another queue, which may be a slow one. */
static struct build *build_find(const struct daemon *daemon, const struct build_order *order)
{
	vec_foreach(entry, &daemon->builds) {
		struct build *build = *entry;

		if (!build->error && memcmp(build->hash, order->hash, sizeof(build->hash)) == 0 &&
		    (build->job ? build->queue == order->queue :
				  build->queue / LANES == order->queue / LANES))
			return build;
	}
	return NULL;
}

struct build *build_want(struct daemon *daemon, struct build_order *order)
{
	const char *arguments[] = { order->has_blanks ? "compile-template" : "compile", NULL };
	struct build *build = build_find(daemon, order);
	struct buf input = { 0 };

	if (!build) {
		build = xcalloc(1, sizeof(*build));
		*build = (struct build){ daemon, order->queue, .rule_count = order->rule_count,
					 .shared = -1 };
		memcpy(build->hash, order->hash, sizeof(build->hash));
		if (order->has_blanks)
			buf_add(&build->input, order->input.at, order->input.count);
		input = order->input;
		order->input = (struct buf){ 0 };
		build->job =
			job_start_bytes(daemon, order->queue, arguments, input, on_compiled, build);
	}
	vec_forget(&daemon->builds, build);
	vec_push(&daemon->builds, build);
	build->users++;
	return build;
}

int build_install(struct build *build, __u32 slot, const char *digits)
{
	const struct maps *maps = &build->daemon->maps;
	const struct table *table = &build->template.table;
	int r = -ENOENT;

	if (build->shared < 0 && template_is_shareable(&build->template))
		build->shared = maps_make_pages(table, table->page_count - 1);
	template_fill(&build->template, digits);
	if (build->shared >= 0)
		r = maps_put_shared_table(maps, slot, build->shared, table);
	/* An own page needs contiguous memory at once, and a whole table does not. */
	if (r < 0)
		r = maps_put_table(maps, slot, table);
	template_wipe(&build->template, digits);
	return r;
}

void build_release(struct build *build)
{
	if (build && !--build->users)
		builds_trim(build->daemon);
}
