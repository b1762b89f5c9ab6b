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
