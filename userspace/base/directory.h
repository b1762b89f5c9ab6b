/* Reading the entries of a directory. */
#pragma once

#include "base/libc.h"

/* The entry's DT_ type, also where the filesystem lists none. DT_UNKNOWN if it is gone. */
unsigned char directory_entry_type(DIR *directory, const struct dirent *entry);
