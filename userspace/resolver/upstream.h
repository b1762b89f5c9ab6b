/* The machine's own name servers, through c-ares. Only names that a policy allows get here. */
#pragma once

#include <systemd/sd-event.h>

#include "base/strv.h"

struct upstream;

/* The message is NULL if no server answered. */
typedef void upstream_done_fn(void *context, const uint8_t *message, size_t length);

struct upstream *upstream_new(sd_event *loop);
/* Reads /etc/resolv.conf again if it has changed, and gives its search domains. */
const struct strv *upstream_refresh(struct upstream *upstream);
/* done may be called before this returns. */
void upstream_ask(struct upstream *upstream, const char *name, uint16_t type,
		  upstream_done_fn *done, void *context);
