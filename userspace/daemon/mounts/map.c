#include "daemon/mounts/map.h"

#include "base/timestamp.h"
#include "daemon/mounts/table.h"

/* An empty table has one page of states and one of records. */
#define EMPTY_PAGES 2
#define SPARE_PAGES 1

static void pages_turn_to(struct table_page *pages, size_t first, const struct table *table)
{
	struct table_header *header = &pages->records[0].header;

	memcpy(pages + first, table->pages, table->page_count * sizeof(*pages));
	/* Whoever reads the new serial then reads the new start. */
	__atomic_store_n(&header->start, table->pages->records[0].header.start, __ATOMIC_RELEASE);
	__atomic_store_n(&header->serial, timestamp_monotonic(), __ATOMIC_SEQ_CST);
	/* Whoever is still in the other half when it is next written then finds the new serial. */
	__atomic_thread_fence(__ATOMIC_RELEASE);
}

static int mount_map_grow(struct mount_map *map, const struct maps *maps,
			  const struct mounts *mounts)
{
	_cleanup_(table_clear) struct table empty = { 0 }, table = { 0 }, whole = { 0 };
	struct table_page *pages;
	size_t half_pages;
	int r;

	r = mount_table_build(&(struct mounts){ 0 }, 0, &empty) ?:
		    mount_table_build(mounts, EMPTY_PAGES, &table);
	if (r != 0)
		return r;
	half_pages = table.page_count + table.page_count / 4 + SPARE_PAGES;
	whole.page_count = EMPTY_PAGES + 2 * half_pages;
	whole.pages = xcalloc(whole.page_count, sizeof(*pages));
	memcpy(whole.pages, empty.pages, EMPTY_PAGES * sizeof(*pages));
	pages_turn_to(whole.pages, EMPTY_PAGES, &table);

	pages = maps_put_writable_table(maps, MOUNT_TABLE_SLOT, &whole);
	if (!pages)
		return -ENOMEM;
	maps_unview_table(&map->shared);
	*map = (struct mount_map){ { pages, whole.page_count }, half_pages, false };
	return 0;
}

int mount_map_publish(struct mount_map *map, const struct maps *maps, const struct mounts *mounts)
{
	size_t first = EMPTY_PAGES + (map->uses_second ? 0 : map->half_pages);
	_cleanup_(table_clear) struct table table = { 0 };

	if (!map->half_pages || mount_table_build(mounts, first, &table) != 0 ||
	    table.page_count > map->half_pages)
		return mount_map_grow(map, maps, mounts);
	pages_turn_to(map->shared.pages, first, &table);
	map->uses_second = !map->uses_second;
	return 0;
}

void mount_map_withdraw(struct mount_map *map, const struct maps *maps)
{
	maps_drop_table(maps, MOUNT_TABLE_SLOT);
	maps_unview_table(&map->shared);
	*map = (struct mount_map){ 0 };
}
