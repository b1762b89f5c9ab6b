/* Codex's [permissions.NAME], in which the narrower path wins. */
#include "import/convert.h"
#include "import/readers.h"

#define MAX_EXTENDS 32

enum {
	READ,
	WRITE,
	DENY,
	NONE
};
static const char *const accesses[] = { "read", "write", "deny", "none" };

enum {
	READ_ONLY,
	WORKSPACE_WRITE,
	FULL_ACCESS,
	NO_BUILT_IN
};
static const char *const built_in[] = { ":read-only", ":workspace", ":danger-full-access" };

/* Merges a profile over those that it extends. Returns the built-in one at the chain's end. */
static int merge(const struct item *item, const json_t *profiles, const char *name,
		 unsigned int depth, json_t *merged)
{
	json_auto_t *own = json_deep_copy(json_object_get(profiles, name));
	const char *parent = json_member_text(own, "extends");
	int base = name_index(built_in, name);

	if (base >= 0)
		return base;
	if (!json_is_object(own) || depth > MAX_EXTENDS) {
		struct item named = *item;

		named.text = name;
		draft_fail(&named, own ? "not a table, or it extends itself" : "no such profile",
			   "define it under [permissions] in this file");
		return NO_BUILT_IN;
	}
	base = parent ? merge(item, profiles, parent, depth + 1, merged) : NO_BUILT_IN;
	if (parent)
		json_object_del(own, "extends");
	json_object_update_recursive(merged, own);
	return base;
}

/* Adds the paths that a name such as ":root" stands for. Returns false for a plain path. */
static bool add_special(const struct item *item, const char *name, const struct strv *roots,
			struct strv *ret)
{
	static const char *const minimal[] = { "/bin",	 "/dev",       "/etc",	"/lib",	 "/lib32",
					       "/lib64", "/nix/store", "/proc", "/sbin", "/usr" };

	if (streq(name, ":workspace_roots") || streq(name, ":project_roots")) {
		vec_foreach(root, roots)
			strv_add(ret, *root);
	} else if (streq(name, ":minimal")) {
		for (size_t i = 0; i < ARRAY_SIZE(minimal); i++)
			strv_add(ret, minimal[i]);
	} else if (streq(name, ":root")) {
		strv_add(ret, "/");
	} else if (streq(name, ":tmpdir")) {
		strv_add(ret, "${tmp}");
	} else if (streq(name, ":slash_tmp")) {
		strv_add(ret, "/tmp");
	} else if (*name == ':') {
		draft_skip(item, "Cordon does not know this place");
	}
	return *name == ':';
}

static void add_access(const struct item *model, int access, const char *rule)
{
	struct item open = *model, closed = *model;

	open.effect = EFFECT_ALLOW;
	closed.effect = EFFECT_DENY;
	closed.firmness = YIELDING;
	if (access >= DENY) {
		draft_add(&closed, CLASS_READ, rule);
		return;
	}
	draft_add_opening(&open, CLASS_READ, rule);
	if (access == WRITE && draft_add(&open, CLASS_WRITE, rule))
		draft_add_opening(&open, CLASS_WRITE, rule);
	else if (access == READ && !streq(rule, "/") && !streq(model->text, ":minimal"))
		draft_add(&closed, CLASS_WRITE, rule);
}

/* Each value is an access, or a table of paths below its key. Paths start at the anchors. */
static void read_paths(struct section *table, const struct strv *anchors, const struct strv *roots)
{
	vec_foreach(name, &table->names) {
		bool nested = json_is_object(json_object_get(table->object, *name));
		int access = nested ? DENY :
				      name_index(accesses, section_choice(table, *name, accesses));
		const struct item item = { table->draft, table->key, *name,
					   .effect = access >= DENY ? EFFECT_DENY : EFFECT_ALLOW };
		_cleanup_(strv_clear) struct strv rules = { 0 };

		if (access < 0)
			continue;
		if (!add_special(&item, *name, roots, &rules))
			vec_foreach(anchor, anchors)
				paths_convert(&item, *anchor, *name, &rules);
		if (nested) {
			_section_ below = section_open(table, *name, true);

			if (rules.count)
				read_paths(&below, &rules, roots);
			continue;
		}
		vec_foreach(rule, &rules)
			add_access(&item, access, *rule);
	}
}

static void read_roots(struct section *profile, struct strv *roots)
{
	_section_ table = section_open(profile, "workspace_roots", true);

	strv_add(roots, WORKSPACE);
	vec_foreach(name, &table.names) {
		const struct item item = { table.draft, table.key, *name, .effect = EFFECT_ALLOW };

		if (section_flag(&table, *name, false))
			paths_convert(&item, WORKSPACE, *name, roots);
	}
}

static void read_filesystem(struct section *profile, int base)
{
	_section_ files = section_open(profile, "filesystem", true);
	struct item item = { profile->draft, files.key, "does not list it", EFFECT_DENY,
			     .firmness = IMPLIED };
	const struct item inherited = { profile->draft, profile->key, built_in[WORKSPACE_WRITE],
					.effect = EFFECT_ALLOW };
	_cleanup_(strv_clear) struct strv roots = { 0 };

	read_roots(profile, &roots);
	section_take(&files, "glob_scan_max_depth");
	if (base == NO_BUILT_IN)
		draft_add(&item, CLASS_READ, "/");
	if (base == WORKSPACE_WRITE) {
		vec_foreach(root, &roots)
			add_access(&inherited, WRITE, *root);
		codex_protect_workspace(&inherited);
	} else if (base != FULL_ACCESS) {
		draft_add(&item, CLASS_WRITE, WORKSPACE);
		/* A session has a TMPDIR of its own, which the agent needs. */
		draft_add(&item, CLASS_WRITE, "/tmp");
		draft_add(&item, CLASS_WRITE, "/var/tmp");
	}
	draft_add_opening(&item, CLASS_READ, "${tmp}");
	draft_add_opening(&item, CLASS_WRITE, "${tmp}");
	read_paths(&files, &(struct strv){ roots.at, 1, 1 }, &roots);
}

static void read_destinations(struct section *network, const char *key, bool enabled,
			      void (*add)(const struct item *item, const char *text))
{
	static const char *const decisions[] = { "allow", "deny", "none" };
	_section_ table = section_open(network, key, true);

	vec_foreach(name, &table.names) {
		bool allows = streq(section_choice(&table, *name, decisions), "allow");
		const struct item item = { table.draft, table.key, *name,
					   .effect = allows ? EFFECT_ALLOW : EFFECT_DENY };

		if (allows && !enabled)
			draft_skip(&item, "the network is not enabled");
		else
			add(&item, *name);
	}
}

static void read_network(struct section *profile, int base)
{
	_section_ network = section_open(profile, "network", true);
	const json_t *domains = json_object_get(network.object, "domains");
	bool enabled = section_flag(&network, "enabled", base == FULL_ACCESS);
	bool open = !json_object_size(domains) || json_object_get(domains, "*");

	read_destinations(&network, "domains", enabled, hosts_add);
	read_destinations(&network, "unix_sockets", enabled, hosts_add_socket);
	draft_set_default(profile->draft, CLASS_CONNECT,
			  enabled && open ? VERDICT_ALLOW : VERDICT_DENY);
	section_skip(&network, "allow_local_binding", EFFECT_ALLOW,
		     "a session may bind any port, which only this machine can reach");
}

static void read_profile(struct draft *draft, const char *name, json_t *merged, int base)
{
	_section_ profile = { draft, xasprintf("permissions.%s", name), json_incref(merged), true,
			      .taken = json_array() };

	section_take(&profile, "description");
	if (streq(name, built_in[READ_ONLY]))
		draft_set_base(draft, BASE_READ_ONLY);
	draft_set_base(draft, base == FULL_ACCESS ? BASE_UNRESTRICTED : BASE_WORKSPACE_WRITE);
	read_filesystem(&profile, base);
	read_network(&profile, base);
}

void codex_read_permissions(struct section *root, const char *name)
{
	const struct item item = section_item(root, "default_permissions", name, EFFECT_DENY);
	_section_ profiles = section_open(root, "permissions", false);
	json_auto_t *merged = json_object();
	int base = merge(&item, profiles.object, name, 0, merged);

	for (const char *used = name; used;)
		used = json_member_text(section_take(&profiles, used), "extends");
	vec_foreach(other, &profiles.names)
		section_skip(&profiles, *other, EFFECT_DENY,
			     "default_permissions does not select it");
	read_profile(root->draft, name, merged, base);
}
