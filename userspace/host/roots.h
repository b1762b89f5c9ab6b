/* Where the machine keeps the certificates that it trusts. */
#pragma once

/* The file that has them all, or NULL. */
const char *roots_find_bundle(void);
