/* Other programs' BPF filters on a cgroup, such as those behind systemd's IPAddressDeny=. */
#pragma once

/* Returns 1 if some program filters the first cgroup only, 0 if none does, or a negative errno. */
int filters_would_be_lost(int from, int to);
