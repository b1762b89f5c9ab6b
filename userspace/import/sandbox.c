/* The settings of sandbox-runtime, which Claude Code's hold under "sandbox". */
#include "import/convert.h"
#include "import/credentials.h"
#include "import/readers.h"

struct path_list {
	enum access_class class;
	const char *const *anchors;
};

static void add_path(struct item *item, void *context)
{
	const struct path_list *list = context;

	/* allowRead reopens a part of denyRead, but denyWrite beats allowWrite. */
	if (list->class == CLASS_READ && item_restricts(item))
		item->firmness = YIELDING;
	item->reopens = list->class == CLASS_READ && !item_restricts(item);
	paths_add(item, list->class, list->anchors[0], item->text);
	if (item_restricts(item) && list->anchors[1] && !strchr("/~", *item->text))
		paths_add(item, list->class, list->anchors[1], item->text);
}

static void add_domain(struct item *item, void *context)
{
	hosts_add(item, item->text);
}

static void add_socket(struct item *item, void *context)
{
	hosts_add_socket(item, item->text);
}

static void skip_excluded(struct item *item, void *context)
{
	draft_skip(item, "no command leaves a session");
}

static void read_filesystem(struct section *sandbox, const char *const *anchors)
{
	_section_ files = section_open(sandbox, "filesystem", true);
	struct path_list reads = { CLASS_READ, anchors }, writes = { CLASS_WRITE, anchors };

	section_each(&files, "denyRead", EFFECT_DENY, add_path, &reads);
	section_each(&files, "allowRead", EFFECT_ALLOW, add_path, &reads);
	section_each(&files, "denyWrite", EFFECT_DENY, add_path, &writes);
	section_each(&files, "allowWrite", EFFECT_ALLOW, add_path, &writes);
	section_skip(&files, "allowGitConfig", EFFECT_ALLOW, "that takes a grant of ${git}/config");
}

static void read_network(struct section *sandbox)
{
	static const char *const allowlists[] = { "allowManagedDomainsOnly", "strictAllowlist" };
	static const char *const proxies[] = { "httpProxyPort", "socksProxyPort", "parentProxy" };
	_section_ network = section_open(sandbox, "network", true);
	const struct item all = section_item(&network, "allowAllUnixSockets", NULL, EFFECT_ALLOW);

	section_each(&network, "deniedDomains", EFFECT_DENY, add_domain, NULL);
	section_each(&network, "allowedDomains", EFFECT_ALLOW, add_domain, NULL);
	section_each(&network, "allowUnixSockets", EFFECT_ALLOW, add_socket, NULL);
	if (section_flag(&network, "allowAllUnixSockets", false))
		draft_skip(&all, "some sockets lead out of the sandbox, so name each one");
	for (size_t i = 0; i < ARRAY_SIZE(allowlists); i++)
		if (section_flag(&network, allowlists[i], false))
			draft_set_default(sandbox->draft, CLASS_CONNECT, VERDICT_DENY);
	section_skip(&network, "allowLocalBinding", EFFECT_ALLOW,
		     "a session may bind any port, which only this machine can reach");
	section_skip(&network, "tlsTerminate", EFFECT_ALLOW,
		     "the relay ends TLS by itself, for the hosts of credentials alone");
	section_skip(&network, "allowMachLookup", EFFECT_ALLOW, "it is for macOS");
	for (size_t i = 0; i < ARRAY_SIZE(proxies); i++)
		section_skip(&network, proxies[i], EFFECT_DENY, "Cordon uses no proxy");
}

void sandbox_read(struct section *sandbox, const char *const *anchors)
{
	static const char *const own_workings[] = {
		"allowPty",
		"allowUnsandboxedCommands",
		"autoAllowBashIfSandboxed",
		"enableWeakerNestedSandbox",
		"enableWeakerNetworkIsolation",
		"failIfUnavailable",
		"ignoreViolations",
		"mandatoryDenySearchDepth",
		"ripgrep",
	};

	read_filesystem(sandbox, anchors);
	read_network(sandbox);
	credentials_read_sandbox(sandbox, anchors);
	section_each(sandbox, "excludedCommands", EFFECT_ALLOW, skip_excluded, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(own_workings); i++)
		section_skip(sandbox, own_workings[i], EFFECT_ALLOW,
			     "it is about the tool's own sandbox");
}

void sandbox_read_runtime(struct draft *draft, json_t *settings)
{
	_section_ root = section_root(draft, settings);
	struct item unlisted = { draft, "filesystem.allowWrite", "does not list it", EFFECT_DENY,
				 .firmness = IMPLIED };

	root.guards = true;
	section_take(&root, "$schema");
	sandbox_read(&root, (const char *const[]){ WORKSPACE, NULL });

	/* It has nobody to ask, and writes and connects only where it is told to. */
	draft_set_base(draft, BASE_WORKSPACE_WRITE);
	draft_set_default(draft, CLASS_WRITE, VERDICT_DENY);
	draft_set_default(draft, CLASS_CONNECT, VERDICT_DENY);
	draft_add(&unlisted, CLASS_WRITE, WORKSPACE);
}
