/* The resolver's UDP sockets and TCP connections. */
#pragma once

#include <systemd/sd-event.h>

/* Serves the sockets that cordond passed. */
int transport_start(sd_event *loop);
