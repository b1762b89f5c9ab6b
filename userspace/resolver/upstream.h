/* The machine's own name servers, through c-ares. Only names that a policy allows get here. */
#pragma once

#include <systemd/sd-event.h>

#include "base/strv.h"

/* The message is NULL if no server answered. */
typedef void upstream_done_fn(void *context, const uint8_t *message, size_t length);

void upstream_start(sd_event *loop);
/* Reads /etc/resolv.conf again if it has changed, and gives its search domains. */
const struct strv *upstream_refresh(void);
/* done may be called before this returns. */
void upstream_ask(const char *name, uint16_t type, upstream_done_fn *done, void *context);
