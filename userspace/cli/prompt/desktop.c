#include "cli/prompt/desktop.h"

#include <sys/wait.h>

#include "base/alloc.h"
#include "base/timestamp.h"
#include "cli/common/bus.h"

#define CALL_USEC (10 * USEC_PER_SEC)

static int note_send(sd_bus *bus, const char *session, uint32_t *number)
{
	_cleanup_free_ char *body =
		xasprintf("Session %s waits for your answer in its terminal.", session);
	_cleanup_message_ sd_bus_message *message = NULL, *reply = NULL;
	int r = notifications_new_call(bus, NOTIFICATIONS, "Notify", &message);

	if (r >= 0)
		r = sdbus.message_append(message, "susssasa{sv}i", "Cordon", 0, "dialog-question",
					 "Cordon has a request", body, 0, 0, -1);
	if (r >= 0)
		r = sdbus.call(bus, message, CALL_USEC, NULL, &reply);
	return r < 0 ? r : sdbus.message_read(reply, "u", number);
}

/* It keeps no descriptor but the link, since an open connection would keep the session frozen. */
_Noreturn static void note_serve(int link, const char *session)
{
	sd_bus_message *message = NULL;
	struct diag diag = { 0 };
	sd_bus *bus = NULL;
	uint32_t number;
	char byte;

	dup2(link, STDIN_FILENO);
	close_range(STDOUT_FILENO, ~0U, 0);
	if (sdbus_load(&diag) < 0 || sdbus.open_user(&bus) < 0 ||
	    note_send(bus, session, &number) <= 0 || read(STDIN_FILENO, &byte, 1) < 0)
		_exit(EXIT_FAILURE);
	if (notifications_new_call(bus, NOTIFICATIONS, "CloseNotification", &message) >= 0 &&
	    sdbus.message_append(message, "u", number) >= 0)
		sdbus.call(bus, message, CALL_USEC, NULL, NULL);
	_exit(EXIT_SUCCESS);
}

void desktop_note_show(struct desktop_note *note, const char *session)
{
	int ends[2];

	if ((note->child && note->link >= 0) || !(getenv("WAYLAND_DISPLAY") || getenv("DISPLAY")) ||
	    pipe2(ends, O_CLOEXEC) < 0)
		return;
	if (note->child > 0 && kill(note->child, SIGKILL) == 0)
		waitpid(note->child, NULL, 0);
	note->child = fork();
	if (note->child == 0)
		note_serve(ends[0], session);
	close(ends[0]);
	note->link = ends[1];
}

void desktop_note_close(struct desktop_note *note)
{
	if (note->child)
		closep(&note->link);
}
