#include "base/program.h"

#include "base/alloc.h"

int program_open(const char *name, struct diag *diag)
{
	static const char *const places[] = { "../libexec/cordon", "." };
	_cleanup_free_ char *self = realpath("/proc/self/exe", NULL);

	if (!self)
		return diag_set_errno(diag, -errno, "cannot find this program's own executable");
	*strrchr(self, '/') = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		_cleanup_free_ char *path = xasprintf("%s/%s/%s", self, places[i], name);
		int fd = open(path, O_PATH | O_CLOEXEC);

		if (fd >= 0)
			return fd;
	}
	return diag_fix(diag,
			diag_set_errno(diag, -errno, "cannot open %s/%s/%s", self, places[0], name),
			"install all of Cordon with 'make install'");
}
