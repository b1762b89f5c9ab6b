#include "image/stencil.h"

#include "base/io.h"
#include "image/matcher.h"

_Static_assert(STENCIL_MAX_GAPS * sizeof(struct gap) < sizeof(struct table_page),
	       "the length tells the pages from the gaps");

static __u32 *gap_window(const struct stencil *stencil, const struct gap *gap)
{
	return &stencil->image.pages[gap->state / TABLE_PAGE_CELLS]
			.cells[gap->state % TABLE_PAGE_CELLS];
}

int stencil_write(const struct stencil *stencil, int fd)
{
	return io_write_fd(fd, stencil->image.pages, stencil->image.page_count * sizeof(struct table_page)) ?:
		       io_write_fd(fd, stencil->gaps.at, stencil->gaps.count * sizeof(struct gap));
}

/* Each digit that is free has a cell, which leads where a byte with none would. */
static bool gap_is_sound(const struct stencil *stencil, const struct gap *gap)
{
	const __u32 *window;

	if (gap->blank >= BLANKS || gap->state / TABLE_PAGE_CELLS >= stencil->image.page_count ||
	    gap->state % TABLE_PAGE_CELLS + TABLE_RECORD_SLOT >= TABLE_PAGE_CELLS)
		return false;
	window = gap_window(stencil, gap);
	for (int digit = '0'; digit <= '9'; digit++)
		if (!(gap->taken >> (digit - '0') & 1) &&
		    window[digit] != CELL(digit, CELL_VALUE(window[0])))
			return false;
	return !(CELL_VALUE(window[TABLE_RECORD_SLOT]) & STATE_SKIPS);
}

int stencil_read(struct buf *bytes, size_t rule_count, struct stencil *ret, struct diag *diag)
{
	size_t pages = bytes->count / sizeof(struct table_page);
	_cleanup_(words_clear) struct words entries = { 0 };

	*ret = (struct stencil){ .image = { (void *)bytes->at, pages } };
	for (size_t at = pages * sizeof(struct table_page); at + sizeof(struct gap) <= bytes->count;
	     at += sizeof(struct gap))
		vec_push(&ret->gaps, *(const struct gap *)(bytes->at + at));
	*bytes = (struct buf){ 0 };
	ret->image.pages = xreallocarray(ret->image.pages, pages, sizeof(struct table_page));

	vec_foreach(gap, &ret->gaps) {
		if (!gap_is_sound(ret, gap))
			return diag_set(diag, -EINVAL, "the compiled policy has a bad gap");
		vec_push(&entries, gap->state);
		vec_push(&entries, gap->target);
	}
	return image_verify_from(&ret->image, rule_count, &entries, diag);
}

bool stencil_is_shareable(const struct stencil *stencil)
{
	const struct table_header *header = &stencil->image.pages[0].records[0].header;
	size_t last = stencil->image.page_count - 1;

	vec_foreach(gap, &stencil->gaps)
		if (gap->state / TABLE_PAGE_CELLS != last)
			return false;
	return stencil->gaps.count &&
	       (size_t)header->first_record + header->record_count <= last * TABLE_PAGE_RECORDS;
}

bool stencil_fits(const struct stencil *stencil, const char *digits)
{
	vec_foreach(gap, &stencil->gaps)
		if (!digits || !*digits || gap->taken >> (digits[gap->blank] - '0') & 1)
			return false;
	return true;
}

void stencil_fill(struct stencil *stencil, const char *digits)
{
	vec_foreach(gap, &stencil->gaps) {
		__u8 digit = digits[gap->blank];

		gap_window(stencil, gap)[digit] = CELL(digit, gap->target);
	}
}

void stencil_wipe(struct stencil *stencil, const char *digits)
{
	vec_foreach(gap, &stencil->gaps) {
		__u32 *window = gap_window(stencil, gap);
		__u8 digit = digits[gap->blank];

		window[digit] = CELL(digit, CELL_VALUE(window[0]));
	}
}

void stencil_clear(struct stencil *stencil)
{
	image_clear(&stencil->image);
	vec_clear(&stencil->gaps);
}
