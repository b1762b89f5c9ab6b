/* Other programs' BPF filters on a cgroup, such as those behind systemd's IPAddressDeny=. */
#pragma once

/* Returns 1 if a program filters the first cgroup and not the second, 0 if none does, or an errno.
 */
int filters_would_be_lost(int from, int to);
