/*
 * emulator NAME COMMAND...  runs a command in a terminal of 24 rows and 80 columns, on libvterm
 *
 * The file NAME.screen has its text, a line about the cursor, and one with the time of the first
 * bell, in monotonic microseconds, and the title.
 * What is written to the FIFO NAME.keys is typed. SIGUSR1 makes it 30 rows and 100 columns.
 */
#include <poll.h>
#include <pty.h>
#include <sys/signalfd.h>
#include <vterm.h>

#include "base/io.h"
#include "base/timestamp.h"

static struct winsize size = { .ws_row = 24, .ws_col = 80 };
static struct buf title;
static int master, is_alternate;
static bool has_rung;

static void send_reply(const char *bytes, size_t length, void *context)
{
	io_write_fd(master, bytes, length);
}

static int take_property(VTermProp property, VTermValue *value, void *context)
{
	if (property == VTERM_PROP_ALTSCREEN)
		is_alternate = value->boolean;
	if (property == VTERM_PROP_TITLE) {
#if VTERM_VERSION_MAJOR == 0 && VTERM_VERSION_MINOR < 2
		buf_clear(&title);
		buf_add_str(&title, value->string);
#else
		if (value->string.initial)
			buf_clear(&title);
		buf_add(&title, value->string.str, value->string.len);
#endif
	}
	return 1;
}

static int take_bell(void *context)
{
	return has_rung = true;
}

/* Text that has the colour of its background cannot be read, and so is left out. */
static void row_add(struct buf *out, VTermScreen *screen, int row)
{
	for (int column = 0; column < size.ws_col; column++) {
		VTermScreenCell cell;

		vterm_screen_get_cell(screen, (VTermPos){ row, column }, &cell);
		vterm_screen_convert_color_to_rgb(screen, &cell.fg);
		vterm_screen_convert_color_to_rgb(screen, &cell.bg);
		if (!cell.chars[0] || memcmp(&cell.fg.rgb.red, &cell.bg.rgb.red, 3) == 0)
			buf_add_char(out, ' ');
		else
			buf_add_char(out, cell.chars[0] < 0x80 ? (char)cell.chars[0] : '?');
	}
	while (out->count && out->at[out->count - 1] == ' ')
		out->count--;
	buf_add_char(out, '\n');
}

static void screen_save(VTerm *terminal, const char *name)
{
	_cleanup_free_ char *path = xasprintf("%s.screen", name),
			    *draft = xasprintf("%s.new", name);
	_cleanup_close_ int fd = creat(draft, 0644);
	_cleanup_(buf_clear) struct buf text = { 0 };
	static uint64_t rang;
	VTermPos cursor;

	for (int row = 0; row < size.ws_row; row++)
		row_add(&text, vterm_obtain_screen(terminal), row);
	vterm_state_get_cursorpos(vterm_obtain_state(terminal), &cursor);
	if (has_rung && !rang)
		rang = timestamp_monotonic();
	buf_addf(&text, "%d,%d alternate=%d\n%" PRIu64 " title %s\n", cursor.col, cursor.row,
		 is_alternate, rang, title.at ?: "");
	io_write_fd(fd, text.at, text.count);
	rename(draft, path);
}

static int serve(VTerm *terminal, const char *name, int keys, int signals)
{
	struct pollfd fds[] = { { master, .events = POLLIN },
				{ keys, .events = POLLIN },
				{ signals, .events = POLLIN } };
	char bytes[65536];
	ssize_t got;

	while (screen_save(terminal, name), poll(fds, ARRAY_SIZE(fds), -1) > 0) {
		if (fds[1].revents && (got = read(keys, bytes, sizeof(bytes))) > 0)
			io_write_fd(master, bytes, got);
		if (fds[2].revents && read(signals, bytes, sizeof(bytes)) > 0) {
			size = (struct winsize){ .ws_row = 30, .ws_col = 100 };
			vterm_set_size(terminal, size.ws_row, size.ws_col);
			ioctl(master, TIOCSWINSZ, &size);
		}
		got = fds[0].revents ? read(master, bytes, sizeof(bytes)) : 0;
		if (got < 0)
			return 0;
		vterm_input_write(terminal, bytes, got);
	}
	return 1;
}

int main(int argc, char **argv)
{
	static const VTermScreenCallbacks callbacks = { .settermprop = take_property,
							.bell = take_bell };
	_cleanup_free_ char *keys = argc > 2 ? xasprintf("%s.keys", argv[1]) : NULL;
	VTerm *terminal = vterm_new(size.ws_row, size.ws_col);
	VTermScreen *screen = vterm_obtain_screen(terminal);
	sigset_t resize;

	if (!keys || mkfifo(keys, 0600) < 0)
		return 2;
	if (forkpty(&master, NULL, NULL, &size) == 0) {
		setenv("TERM", "xterm-256color", true);
		execvp(argv[2], argv + 2);
		_exit(127);
	}
	vterm_set_utf8(terminal, true);
	vterm_output_set_callback(terminal, send_reply, NULL);
	vterm_screen_set_callbacks(screen, &callbacks, NULL);
	vterm_screen_enable_altscreen(screen, true);
	vterm_screen_reset(screen, true);
	sigemptyset(&resize);
	sigaddset(&resize, SIGUSR1);
	sigprocmask(SIG_BLOCK, &resize, NULL);
	return serve(terminal, argv[1], open(keys, O_RDWR), signalfd(-1, &resize, 0));
}
