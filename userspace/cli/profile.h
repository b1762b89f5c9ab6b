/* The shipped profiles, as completion offers them. */
#pragma once

void profile_foreach(void (*take)(const char *name, const char *summary));
