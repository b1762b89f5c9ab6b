/* sd-bus, loaded on demand: libsystemd and what it needs would slow the start of every command. */
#pragma once

#include <systemd/sd-bus.h>

#include "base/diag.h"

#define BUS_FUNCTIONS(each)                                                                      \
	each(add_match) each(call) each(flush) each(flush_close_unref) each(get_fd)              \
		each(message_append) each(message_append_strv) each(message_get_sender)          \
			each(message_new_method_call) each(message_read) each(message_read_strv) \
				each(message_unref) each(open_user) each(process) each(send)

/* After sdbus_load(), sdbus.NAME is sd_bus_NAME. */
#define BUS_MEMBER(name) typeof(sd_bus_##name) *(name);
extern struct sdbus {
	BUS_FUNCTIONS(BUS_MEMBER)
} sdbus;

int sdbus_load(struct diag *diag);

#define NOTIFICATIONS "org.freedesktop.Notifications"
#define NOTIFICATIONS_OBJECT "/org/freedesktop/Notifications"

static inline int notifications_new_call(sd_bus *bus, const char *server, const char *method,
					 sd_bus_message **ret)
{
	return sdbus.message_new_method_call(bus, ret, server, NOTIFICATIONS_OBJECT, NOTIFICATIONS,
					     method);
}

static inline void message_release(sd_bus_message **message)
{
	sdbus.message_unref(*message);
}

#define _cleanup_message_ _cleanup_(message_release)
