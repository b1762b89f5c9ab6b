/* The two maps that make up each channel (shared/channel.h). */
#pragma once

#include "daemon/kernel/maps.h"

/* Puts a new channel in a slot, for this user alone. It waits for RCU. */
int maps_make_channel(const struct maps *maps, __u32 slot, uid_t uid);
/* Opens the channel and its doorbell. The caller closes both, also on failure. */
int maps_open_channel(const struct maps *maps, __u32 slot, int ret[static 2]);
/* Returns NULL on failure. */
struct channel *maps_view_channel(const struct maps *maps, __u32 slot);
void maps_unview_channel(struct channel *channel);

DEFINE_CLEANUP(struct channel *, maps_unview_channel)
