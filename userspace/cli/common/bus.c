#include "cli/common/bus.h"

#include <dlfcn.h>

#define BUS_SYMBOL(name) { "sd_bus_" #name, (void **)&sdbus.name },

struct sdbus sdbus;

int sdbus_load(struct diag *diag)
{
	static const struct {
		const char *name;
		void **slot;
	} symbols[] = { BUS_FUNCTIONS(BUS_SYMBOL) };
	void *library = dlopen("libsystemd.so.0", RTLD_NOW);
	bool whole = library;

	for (size_t i = 0; whole && i < ARRAY_SIZE(symbols); i++) {
		*symbols[i].slot = dlsym(library, symbols[i].name);
		whole = *symbols[i].slot;
	}
	if (whole)
		return 0;
	diag_set(diag, -ELIBACC, "cannot load libsystemd: %s", dlerror());
	return diag_fix(diag, -ELIBACC, "install libsystemd0");
}
