/* Which toolchains a workspace uses, and where the user's own settings point each for packages. */
#include "base/path.h"
#include "cli/init/init.h"

static bool workspace_has(const struct draft *draft, const char *name)
{
	_cleanup_free_ char *path = xasprintf("%s/%s", draft->workspace->root, name);
	struct stat st;

	return lstat(path, &st) == 0;
}

/* Walks KEY, VALUE pairs. */
#define settings_foreach(key, settings)                                                        \
	for (char **key = (settings)->at; (key) && (key) < (settings)->at + (settings)->count; \
	     (key) += 2)

/* The last value of a key, or NULL. */
static const char *find_setting(const struct strv *settings, const char *name)
{
	const char *value = NULL;

	settings_foreach(key, settings)
		if (streq(*key, name))
			value = key[1];
	return value;
}

/* Returns whether the variable names anything. */
static bool add_from_variable(struct draft *draft, const char *name)
{
	return init_add_hosts(draft, getenv(name), name);
}

static void add_defaults(struct draft *draft, const char *urls)
{
	init_add_hosts(draft, urls, "cordon");
}

static bool is_scoped_registry(const char *key)
{
	return *key == '@' && streq(strchrnul(key, ':'), ":registry");
}

/* A session cannot read ~/.npmrc, so the registries in it are passed on as variables. */
static bool add_from_npmrc(struct draft *draft, bool from_npm, bool overridden)
{
	const char *given = from_npm ? NULL : getenv("npm_config_userconfig");
	_cleanup_free_ char *usual = init_locate(draft, "NPM_CONFIG_USERCONFIG", "", "/.npmrc");
	_cleanup_(strv_clear) struct strv settings = { 0 };
	const char *path = given ?: usual;
	bool found = false;

	init_read_settings(draft, path, &settings);
	settings_foreach(key, &settings) {
		_cleanup_free_ char *variable = xasprintf("npm_config_%s", *key);
		bool scoped = is_scoped_registry(*key);

		if ((!scoped && (overridden || !streq(*key, "registry"))) ||
		    find_setting(&settings, *key) != key[1] || !init_add_hosts(draft, key[1], path))
			continue;
		init_add_variable(draft, variable, key[1], path);
		found |= !scoped;
	}
	return found;
}

/* Returns whether the file replaces the registry of packages that have no scope. */
static bool add_from_yarnrc(struct draft *draft, const char *path, const char *name)
{
	_cleanup_(strv_clear) struct strv settings = { 0 };
	bool found;

	init_read_settings(draft, path, &settings);
	found = init_add_hosts(draft, find_setting(&settings, name), path);
	settings_foreach(key, &settings)
		if (is_scoped_registry(*key) || streq(*key, INIT_NESTED "npmRegistryServer"))
			init_add_hosts(draft, key[1], path);
	return found;
}

static void find_node(struct draft *draft)
{
	_cleanup_free_ char *classic = path_extend(draft->workspace->home, "/.yarnrc");
	_cleanup_free_ char *berry = path_extend(draft->workspace->home, "/.yarnrc.yml");
	/* npm and npx export the repository's settings to what they run. */
	bool from_npm = getenv("npm_execpath");
	bool found = !from_npm && (add_from_variable(draft, "npm_config_registry") ||
				   add_from_variable(draft, "NPM_CONFIG_REGISTRY"));

	found |= add_from_npmrc(draft, from_npm, found);
	if (!found)
		add_defaults(draft, "https://registry.npmjs.org");
	if (workspace_has(draft, "yarn.lock") &&
	    !add_from_yarnrc(draft, berry, "npmRegistryServer") &&
	    !add_from_yarnrc(draft, classic, "registry") && !found)
		add_defaults(draft, "https://registry.yarnpkg.com");
}

/* Returns whether the file replaces the public index. */
static bool add_from_pip_file(struct draft *draft, const char *path, bool overridden)
{
	_cleanup_(strv_clear) struct strv settings = { 0 };
	bool found = false;

	init_read_settings(draft, path, &settings);
	settings_foreach(key, &settings) {
		for (char *c = *key; *c; c++)
			*c = (char)(*c == '_' ? '-' : tolower((unsigned char)*c));
		if (streq(*key, "extra-index-url") || streq(*key, "url"))
			init_add_hosts(draft, key[1], path);
		else if (streq(*key, "index-url") && !overridden)
			found |= init_add_hosts(draft, key[1], path);
	}
	return found;
}

static void find_python(struct draft *draft)
{
	_cleanup_(strv_clear) struct strv files = { 0 };
	bool found = add_from_variable(draft, "PIP_INDEX_URL");

	add_from_variable(draft, "PIP_EXTRA_INDEX_URL");
	add_from_variable(draft, "UV_DEFAULT_INDEX");
	add_from_variable(draft, "UV_INDEX_URL");
	/* The first that names an index wins. */
	if (getenv("PIP_CONFIG_FILE"))
		strv_add(&files, getenv("PIP_CONFIG_FILE"));
	vec_push(&files,
		 init_locate(draft, "XDG_CONFIG_HOME", "/pip/pip.conf", "/.config/pip/pip.conf"));
	vec_push(&files, path_extend(draft->workspace->home, "/.pip/pip.conf"));
	vec_foreach(file, &files)
		found |= add_from_pip_file(draft, *file, found);
	vec_push(&files,
		 init_locate(draft, "XDG_CONFIG_HOME", "/uv/uv.toml", "/.config/uv/uv.toml"));
	add_from_pip_file(draft, files.at[files.count - 1], false);

	if (!found)
		add_defaults(draft, "https://pypi.org");
	if (strv_contains(&draft->hosts, "pypi.org:443"))
		add_defaults(draft, "https://files.pythonhosted.org");
}

static void find_rust(struct draft *draft)
{
	_cleanup_free_ char *path = init_locate(draft, "CARGO_HOME", "/config", "/.cargo/config");
	_cleanup_free_ char *toml = xasprintf("%s.toml", path);
	_cleanup_(strv_clear) struct strv settings = { 0 };
	const char *file = access(path, F_OK) == 0 ? path : toml;

	init_read_settings(draft, file, &settings);
	settings_foreach(key, &settings) {
		const char *name = strrchr(*key, '.') ? strrchr(*key, '.') + 1 : *key;

		if (streq(name, "registry") || streq(name, "index"))
			init_add_hosts(draft, key[1], file);
	}
	if (!find_setting(&settings, "replace-with"))
		add_defaults(draft, "https://index.crates.io https://static.crates.io");
}

static void find_go(struct draft *draft)
{
	_cleanup_free_ char *usual =
		init_locate(draft, "XDG_CONFIG_HOME", "/go/env", "/.config/go/env");
	_cleanup_(strv_clear) struct strv settings = { 0 };
	const char *path = getenv("GOENV") ?: usual;

	if (!add_from_variable(draft, "GOPROXY")) {
		init_read_settings(draft, path, &settings);
		if (!init_add_hosts(draft, find_setting(&settings, "GOPROXY"), path))
			add_defaults(draft, "https://proxy.golang.org");
	}
	if (strv_contains(&draft->hosts, "proxy.golang.org:443"))
		add_defaults(draft, "https://sum.golang.org");
}

static const struct toolchain {
	const char *profile;
	void (*find_registries)(struct draft *draft);
	const char *markers[6];
} toolchains[] = {
	{ "node", find_node, { "package.json" } },
	{ "python",
	  find_python,
	  { "pyproject.toml", "requirements.txt", "setup.py", "setup.cfg", "Pipfile" } },
	{ "rust", find_rust, { "Cargo.toml" } },
	{ "go", find_go, { "go.mod", "go.work" } },
};

void init_detect(struct draft *draft)
{
	for (size_t i = 0; i < ARRAY_SIZE(toolchains); i++) {
		const char *const *marker = toolchains[i].markers;

		while (*marker && !workspace_has(draft, *marker))
			marker++;
		if (!*marker)
			continue;
		strv_add(&draft->profiles, toolchains[i].profile);
		toolchains[i].find_registries(draft);
	}
}
