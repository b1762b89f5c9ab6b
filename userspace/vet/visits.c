#include "vet/visits.h"

#include "base/timestamp.h"
#include "vet/store.h"

#define NOTES "visits-1" /* the number is the version of the format */
#define NOTE_BYTES 84

struct note {
	struct visit_times times;
	uint64_t begun;
};

/* A file's times come from the coarse clock, or from the fine one if that is needed to differ. */
static uint64_t clock_read(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return timespec_nanoseconds(now);
}

static struct note note_read(int fd)
{
	char text[NOTE_BYTES + 1] = "", *at = text;
	struct note note = { 0 };

	if (pread(fd, text, NOTE_BYTES, 0) > 0) {
		note.times.first = strtoull(at, &at, 10);
		note.times.last = strtoull(at, &at, 10);
		note.times.open = strtoull(at, &at, 10);
		note.begun = strtoull(at, &at, 10);
	}
	return note;
}

static bool note_write(int fd, const struct note *note)
{
	char text[NOTE_BYTES + 1];

	snprintf(text, sizeof(text), "%20" PRIu64 " %20" PRIu64 " %20" PRIu64 "\n%20" PRIu64 "\n",
		 note->times.first, note->times.last, note->times.open, note->begun);
	return pwrite(fd, text, NOTE_BYTES, 0) == NOTE_BYTES;
}

static void note_shut(int fd, uint64_t ended)
{
	struct note note = note_read(fd);

	note.times =
		(struct visit_times){ .first = note.times.first ?: note.times.open, .last = ended };
	note_write(fd, &note);
}

uint64_t visits_now(void)
{
	return clock_read(CLOCK_REALTIME);
}

struct session_visit visit_begin(const char *home, const char *workspace)
{
	_cleanup_close_ int fd = store_open_for(home, NOTES, workspace, O_RDWR | O_CREAT);
	struct visit_times before;
	struct note note;

	if (fd < 0 || !store_begin_update(fd))
		return (struct session_visit){ .fd = -1 };
	note = note_read(fd);
	before = note.times;
	note.times.open = note.times.open ?: clock_read(CLOCK_REALTIME_COARSE);
	note.begun++;
	if (!note_write(fd, &note) || !store_join_sessions(fd))
		return (struct session_visit){ .fd = -1 };
	return (struct session_visit){ TAKE_FD(fd), note.begun, .before = before };
}

void visit_begin_end(struct session_visit *visit)
{
	visit->is_last =
		visit->fd >= 0 && store_begin_update(visit->fd) && store_is_last_session(visit->fd);
	visit->was_alone = visit->is_last && !visit->before.open &&
			   note_read(visit->fd).begun == visit->number;
}

void visit_end(struct session_visit *visit, uint64_t ended)
{
	if (visit->is_last)
		note_shut(visit->fd, ended);
	closep(&visit->fd);
}

/* The caller holds the lock of a log, for which a session that is ending may wait. */
struct visit_times visits_read(const char *home, const char *workspace)
{
	_cleanup_close_ int fd = store_open_for(home, NOTES, workspace, O_RDWR);
	struct note note = note_read(fd);

	/* A note that cannot be opened may tell of a session that has always run. */
	if (fd < 0 && fd != -ENOENT)
		return (struct visit_times){ .open = 1 };
	if (!note.times.open || !store_try_update(fd) || !store_is_last_session(fd))
		return note.times;
	if (note_read(fd).times.open)
		note_shut(fd, visits_now());
	return note_read(fd).times;
}

uint64_t visits_birth(const char *directory)
{
	struct statx st;

	if (statx(AT_FDCWD, directory, 0, STATX_BTIME, &st) < 0 || !(st.stx_mask & STATX_BTIME))
		return 0;
	return st.stx_btime.tv_sec * NSEC_PER_SEC + st.stx_btime.tv_nsec;
}

/* If the directory has no time of birth, any session may have made it. */
static enum visited note_judge(struct visit_times note, uint64_t born)
{
	if (!note.open && (!note.last || born > note.last))
		return VISITED_NOT;
	if (!born || (note.open && born >= note.open) || (born >= note.first && born <= note.last))
		return VISITED_WHILE_MADE;
	return VISITED_SINCE_MADE;
}

static enum visited path_judge(const char *home, const char *path, uint64_t born)
{
	_cleanup_free_ char *workspace = xstrdup(path);
	enum visited worst = VISITED_NOT;

	for (char *end = strchr(workspace, '\0'); end; end = strrchr(workspace, '/')) {
		_cleanup_close_ int fd = -1;
		enum visited visited;

		*end = '\0';
		fd = store_open_for(home, NOTES, *workspace ? workspace : "/", O_RDONLY);
		visited = note_judge(note_read(fd).times, born);
		worst = MAX(worst, visited);
	}
	return worst;
}

enum visited visits_judge(const char *home, const char *tree, const char *git)
{
	uint64_t born = visits_birth(git);
	enum visited of_tree = path_judge(home, tree, born), of_git = path_judge(home, git, born);

	return MAX(of_tree, of_git);
}
