/* Filesystems that are attached nowhere, and so vanish with the attempt that made them. */
#pragma once

/* Returns the descriptor of the root, or -1 with errno set. option may be NULL. */
int mount_detached(const char *type, const char *option, const char *value);
/* layers is a list of directories with ':' between them. Ends the attempt if it fails. */
int mount_overlay(const char *layers);
