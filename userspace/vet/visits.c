#include "vet/visits.h"

#include "vet/store.h"

#define NOTES "visits-1" /* the number is the version of the format */
#define NOTE_BYTES 63
#define NSEC_PER_SEC UINT64_C(1000000000)

/* In nanoseconds, or 0 for none. */
struct note {
	uint64_t first, last, open;
};

/* A file's times come from the coarse clock, or from the fine one if that is needed to differ. */
static uint64_t clock_read(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

static struct note note_read(int fd)
{
	char text[NOTE_BYTES + 1] = "", *at = text;
	struct note note = { 0 };

	if (pread(fd, text, NOTE_BYTES, 0) > 0) {
		note.first = strtoull(at, &at, 10);
		note.last = strtoull(at, &at, 10);
		note.open = strtoull(at, &at, 10);
	}
	return note;
}

static bool note_write(int fd, const struct note *note)
{
	char text[NOTE_BYTES + 1];

	snprintf(text, sizeof(text), "%20" PRIu64 " %20" PRIu64 " %20" PRIu64 "\n", note->first,
		 note->last, note->open);
	return pwrite(fd, text, NOTE_BYTES, 0) == NOTE_BYTES;
}

int visit_begin(const char *home, const char *workspace)
{
	_cleanup_close_ int fd = store_open_for(home, NOTES, workspace, O_RDWR | O_CREAT);
	struct note note;

	if (fd < 0 || !store_begin_update(fd))
		return -EIO;
	note = note_read(fd);
	note.open = note.open ?: clock_read(CLOCK_REALTIME_COARSE);
	if (!note_write(fd, &note) || !store_join_sessions(fd))
		return -EIO;
	return TAKE_FD(fd);
}

void visit_end(int *fd)
{
	if (*fd >= 0 && store_begin_update(*fd) && store_is_last_session(*fd)) {
		struct note note = note_read(*fd);

		note_write(*fd, &(struct note){ .first = note.first ?: note.open,
						.last = clock_read(CLOCK_REALTIME) });
	}
	closep(fd);
}

/* If the directory has no time of birth, any session may have made it. */
static enum visited note_judge(struct note note, uint64_t born)
{
	if (!note.open && (!note.last || born > note.last))
		return VISITED_NOT;
	if (!born || (note.open && born >= note.open) || (born >= note.first && born <= note.last))
		return VISITED_WHILE_MADE;
	return VISITED_SINCE_MADE;
}

enum visited visits_judge(const char *home, const char *tree, const char *git)
{
	_cleanup_free_ char *workspace = xstrdup(tree);
	enum visited worst = VISITED_NOT;
	uint64_t born = 0;
	struct statx st;

	if (statx(AT_FDCWD, git, 0, STATX_BTIME, &st) == 0 && (st.stx_mask & STATX_BTIME))
		born = st.stx_btime.tv_sec * NSEC_PER_SEC + st.stx_btime.tv_nsec;
	for (char *end = strchr(workspace, '\0'); end; end = strrchr(workspace, '/')) {
		_cleanup_close_ int fd = -1;
		enum visited visited;

		*end = '\0';
		fd = store_open_for(home, NOTES, *workspace ? workspace : "/", O_RDONLY);
		visited = note_judge(note_read(fd), born);
		worst = MAX(worst, visited);
	}
	return worst;
}
