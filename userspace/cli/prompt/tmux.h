/* tmux does not tell a program which screen it shows, but its server can be asked. */
#pragma once

/* Returns 1 or 0, or a negative errno unless the terminal is the launcher's pane of tmux. */
int tmux_is_alternate(unsigned int device);
