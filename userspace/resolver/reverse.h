/* The names under in-addr.arpa and ip6.arpa. */
#pragma once

#include "base/libc.h"

/* Takes a canonical name. If it stands for one whole address, gives that as 16 bytes. */
bool reverse_name_to_address(const char *name, uint8_t *ret);
