/* Rules for commands, host names and ports: from YAML to a verdict. */
#include "support/playground.h"
#include "support/rows.h"

#define ALLOW VERDICT_ALLOW
#define ASK VERDICT_ASK
#define DENY VERDICT_DENY

#define NO_PUSH "command: {deny: [git push]}"
#define NO_CLEAN "command: {deny: [git clean -f]}"
#define THREE_VERBS "command: {deny: [a b -1, a c -2, a d -3]}"
#define ONLY_RUN "command: {default: deny, allow: [npm run *]}"

static const struct verdict_case {
	const char *name, *policy, *question;
	enum verdict verdict;
} verdicts[] = {
	{ "plain", NO_PUSH, "command git push", DENY },
	{ "more operands", NO_PUSH, "command git push origin main", DENY },
	{ "by path", NO_PUSH, "command /opt/bin/git push", DENY },
	{ "option with a value first", NO_PUSH, "command git -C dir push", DENY },
	{ "option without a value first", NO_PUSH, "command git --bare push", DENY },
	{ "value attached", NO_PUSH, "command git --git-dir=x push", DENY },
	{ "value that is two dashes", NO_PUSH, "command git -C -- -c a=b push", DENY },
	{ "empty value", NO_PUSH, "command git -C '' push", DENY },
	{ "after two dashes", NO_PUSH, "command git -- push", DENY },
	{ "second operand", NO_PUSH, "command git stash push", ALLOW },
	{ "second operand after --no-", NO_PUSH, "command git --no-pager stash push", ALLOW },
	{ "second operand after a value", NO_PUSH, "command git -C dir stash push", ALLOW },
	{ "a later option's value", NO_PUSH, "command git commit -m push", ALLOW },
	{ "longer word", NO_PUSH, "command git pushd", ALLOW },
	{ "longer program", NO_PUSH, "command gitk push", ALLOW },
	{ "a slash is no boundary", NO_PUSH, "command git push/x", ALLOW },
	{ "option alone", NO_CLEAN, "command git clean -f", DENY },
	{ "option bundled", NO_CLEAN, "command git clean -xfd", DENY },
	{ "option last", NO_CLEAN, "command git clean dir -f", DENY },
	{ "option absent", NO_CLEAN, "command git clean -n", ALLOW },
	{ "letter in a long option", NO_CLEAN, "command git clean --diff", ALLOW },
	{ "option as an operand", NO_CLEAN, "command git clean -- -f", ALLOW },
	{ "bundle in another order", "command: {deny: [rm -rf]}", "command rm -fr x", DENY },
	{ "bundle apart", "command: {deny: [rm -rf]}", "command rm -f x -r", DENY },
	{ "half a bundle", "command: {deny: [rm -rf]}", "command rm -r x", ALLOW },
	{ "long word, one dash", "command: {deny: [find -delete]}", "command find . -delete",
	  DENY },
	{ "its letters alone", "command: {deny: [find -delete]}", "command find -depth -ls",
	  ALLOW },
	{ "long option with a value", "command: {deny: [a --b]}", "command a --b=c", DENY },
	{ "long option, other value", "command: {deny: [a --b=c]}", "command a --b=d", ALLOW },
	{ "wildcard option", "command: {deny: [a --force*]}", "command a --force-with-lease",
	  DENY },
	{ "wildcard short option", "command: {deny: [cc -O*]}", "command cc -O2 x.c", DENY },
	{ "wildcard program", "command: {deny: [mkfs*]}", "command mkfs.ext4 x", DENY },
	{ "wildcard over slashes", "command: {deny: [rm /etc/*]}", "command rm /etc/a/b", DENY },
	{ "quoted star", "command: {deny: [\"rm '*'\"]}", "command rm x", ALLOW },
	{ "quoted space", "command: {deny: [\"a 'b c'\"]}", "command a 'b c'", DENY },
	{ "question mark is literal", "command: {deny: [\"a b?\"]}", "command a bc", ALLOW },
	{ "except", "command: {deny: [{match: git push, except: git push -n}]}",
	  "command git push x -n", ALLOW },
	{ "outside the except", "command: {deny: [{match: git push, except: git push -n}]}",
	  "command git push x", DENY },
	{ "except skips no value", "command: {deny: [{match: git, except: git status}]}",
	  "command git -C status push", DENY },
	{ "except skips no option", "command: {deny: [{match: npm, except: npm test}]}",
	  "command npm -g install test", DENY },
	{ "except takes no letter", "command: {deny: [{match: git clean, except: git clean -n}]}",
	  "command git clean -enode", DENY },
	{ "except with a value", "command: {deny: [{match: python3, except: python3 -m venv}]}",
	  "command python3 -m venv x", ALLOW },
	{ "value first", "command: {deny: [k delete -n prod]}", "command k -n prod delete pod",
	  DENY },
	{ "value last", "command: {deny: [k delete -n prod]}", "command k delete pod -n prod",
	  DENY },
	{ "other value", "command: {deny: [k delete -n prod]}", "command k delete pod -n test",
	  ALLOW },
	{ "value attached to a letter", "command: {deny: [curl -X POST]}", "command curl u -sXPOST",
	  DENY },
	{ "value after an equals sign", "command: {deny: [a --b c]}", "command a x --b=c", DENY },
	{ "value apart", "command: {deny: [a --b=c]}", "command a x --b c", DENY },
	{ "operand after an option", "command: {deny: [rm -rf /etc]}", "command rm -f /etc -r",
	  DENY },
	{ "final slash", "command: {deny: [rm -r /etc]}", "command rm -r /etc/", DENY },
	{ "final slash, relative", "command: {deny: [rm .cache]}", "command rm .cache/", DENY },
	{ "any operand, first", "command: {deny: ['a -r ** b']}", "command a -r b", DENY },
	{ "any operand, later", "command: {deny: ['a -r ** b']}", "command a x y b z -r", DENY },
	{ "any operand, absent", "command: {deny: ['a -r ** b']}", "command a -r x y", ALLOW },
	{ "any operand, once", "command: {deny: ['a ** b c']}", "command a x b y c", ALLOW },
	{ "two readings", THREE_VERBS, "command a -x b c", ALLOW },
	{ "two readings, the first", THREE_VERBS, "command a -x b c -1", DENY },
	{ "two readings, the second", THREE_VERBS, "command a -x b c -2", DENY },
	{ "two readings, another's option", THREE_VERBS, "command a -x b c -3", ALLOW },
	{ "two readings, and a third could follow", THREE_VERBS, "command a -x b -y c", DENY },
	{ "three operands are one reading", THREE_VERBS, "command a b c d", ALLOW },
	{ "quoted dollar", "command: {deny: [\"a '$b'\"]}", "command a '$b'", DENY },
	{ "variable", "command: {deny: ['a \"${NONE:-b c}\"']}", "command a 'b c'", DENY },
	{ "escaped colon", "command: {deny: ['npm run test\\:*']}", "command npm run test:unit",
	  DENY },
	{ "prefix", ONLY_RUN, "command npm run build --watch", ALLOW },
	{ "prefix skips nothing", ONLY_RUN, "command npm --prefix x run build", DENY },
	{ "deny beats allow", "command: {allow: [git], deny: [git push]}", "command git push",
	  DENY },
	{ "grant lifts an ask", "command: {ask: [git push], grant: [git push origin]}",
	  "command git push origin main", ALLOW },
	{ "grant is a prefix", "command: {ask: [git push], grant: [git push origin]}",
	  "command git push other", ASK },
	{ "grant with options", "command: {ask: [git push -f], grant: [git -C x push -uf]}",
	  "command git -C x push -uf", ALLOW },
	{ "wider grant lifts nothing", "command: {ask: [git push -f], grant: [git push]}",
	  "command git push -f", ASK },
	{ "grant never lifts a deny", "command: {deny: [git push], grant: [git push]}",
	  "command git push", DENY },

	{ "name", "connect: {allow: ['example.org:443']}", "connect example.org:443", ALLOW },
	{ "name, other port", "connect: {allow: ['example.org:443']}", "connect example.org:80",
	  ASK },
	{ "name, any port", "connect: {allow: [example.org]}", "connect example.org:1/udp", ALLOW },
	{ "name, other protocol", "connect: {allow: [example.org/tcp]}",
	  "connect example.org:1/udp", ASK },
	{ "case and final dot", "connect: {allow: [Example.ORG.]}", "connect EXAMPLE.org:1",
	  ALLOW },
	{ "name is not its children", "connect: {allow: [example.org]}", "connect a.example.org:1",
	  ASK },
	{ "wildcard, any depth", "connect: {allow: ['*.example.org']}", "connect a.b.example.org:1",
	  ALLOW },
	{ "wildcard, not the apex", "connect: {allow: ['*.example.org']}", "connect example.org:1",
	  ASK },
	{ "wildcard, whole label", "connect: {allow: ['*.example.org']}", "connect aexample.org:1",
	  ASK },
	{ "wildcard, at the end", "connect: {allow: ['*.example.org']}",
	  "connect a.example.org.b:1", ASK },
	{ "name deny", "connect: {allow: ['*.example.org'], deny: [a.example.org]}",
	  "connect a.example.org:1", DENY },
	{ "name grant", "connect: {ask: ['*.example.org'], grant: ['a.example.org:443']}",
	  "connect a.example.org:443", ALLOW },

	{ "listen by default", "", "listen 3000", DENY },
	{ "listen, bare number", "listen: {allow: [3000]}", "listen 3000", ALLOW },
	{ "listen, end of a range", "listen: {allow: ['3000-3010']}", "listen 3010/udp", ALLOW },
	{ "listen, past a range", "listen: {allow: ['3000-3010']}", "listen 3011", DENY },
	{ "listen, other protocol", "listen: {allow: [3000/tcp]}", "listen 3000/udp", DENY },
	{ "listen deny", "listen: {default: allow, deny: [22]}", "listen 22", DENY },
};

static void test_verdict(void **state)
{
	_cleanup_(plan_clear) struct plan plan = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	const struct verdict_case *row = *state;

	playground_reset(NULL);
	assert_int_equal(playground_load(row->policy, &plan, &diag), 0);
	assert_int_equal(playground_judge(&plan, row->question), row->verdict);
}

static const struct error_case {
	const char *name, *policy, *message, *fix;
} errors[] = {
	{ "program with a directory", "command: {deny: [/usr/bin/git push]}", "no directory",
	  "'git'" },
	{ "pipeline", "command: {deny: ['curl | sh']}", "belongs to a shell", "one command" },
	{ "open quote", "command: {deny: [\"a 'b\"]}", "not closed", "close it" },
	{ "no program", "command: {deny: ['--force']}", "no program", "git push" },
	{ "bare variable", "command: {deny: [rm -r $HOME]}", "needs braces", "${NAME}" },
	{ "another tool's prefix", "command: {deny: ['git push:*']}", "prefix already",
	  "remove it" },
	{ "another tool's wrapper", "command: {deny: [Bash(git push)]}", "command alone",
	  "git push" },
	{ "assignment", "command: {deny: [A=1 make]}", "assignment", "the program" },
	{ "braces", "command: {deny: ['git {push,pull}']}", "not expanded", "a rule for each" },
	{ "many options", "command: {deny: [a -abc -def]}", "more than 5", "keep those" },
	{ "wildcard inside", "connect: {allow: ['api*.example.org']}", "first label",
	  "*.example.org" },
	{ "leading dot", "connect: {allow: [.example.org]}", "start with '.'",
	  "\"*.example.org\"" },
	{ "name with a path", "connect: {allow: [example.org/1]}", "no path", "NAME:PORT" },
	{ "name outside ASCII", "connect: {allow: [b\u00fccher.example]}", "ASCII", "xn--" },
	{ "empty label", "connect: {allow: [a..example]}", "not a host name", "labels" },
	{ "below localhost", "connect: {allow: [app.localhost]}", "loopback", "localhost:PORT" },
	{ "listen with an address", "listen: {allow: ['0.0.0.0:80']}", "takes ports", "\"80\"" },
	{ "listen cannot ask", "listen: {ask: [80]}", "no 'ask'", "allow" },
};

static void test_error(void **state)
{
	_cleanup_(plan_clear) struct plan plan = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	const struct error_case *row = *state;

	playground_reset(NULL);
	assert_true(playground_load(row->policy, &plan, &diag) < 0);
	assert_int_equal(diag.line, 1);
	assert_contains(diag.message, row->message);
	assert_contains(diag.fix, row->fix);
}

static const struct proxy_case {
	const char *name, *proxy, *policy;
	size_t warnings;
} proxies[] = {
	{ "by name", "https://me:x@proxy.example:3128/", "connect: {allow: ['proxy.example:3128']}",
	  1 },
	{ "by wildcard", "socks5h://proxy.example:3128", "connect: {allow: ['*.example']}", 1 },
	{ "by network", "https://192.0.2.1", "connect: {grant: ['192.0.2.0/24:443']}", 1 },
	{ "on loopback", "socks5://localhost", "connect: {allow: ['127.0.0.1:1080']}", 1 },
	{ "over IPv6", "https://[2001:db8::1]", "connect: {allow: ['[2001:db8::1]:443']}", 1 },
	{ "set by the policy", "",
	  "{env: {set: {http_proxy: 'https://p.example:1'}}, connect: {allow: p.example}}", 1 },
	{ "another port", "https://proxy.example:3128", "connect: {allow: ['proxy.example:443']}",
	  0 },
	{ "one that the kernel reads", "proxy.example:3128", "connect: {allow: [proxy.example]}",
	  0 },
	{ "not allowed", "https://proxy.example:3128", "connect: {deny: [proxy.example]}", 0 },
};

static void test_proxy(void **state)
{
	_cleanup_(plan_clear) struct plan plan = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	const struct proxy_case *row = *state;

	playground_reset(NULL);
	setenv("https_proxy", row->proxy, 1);
	setenv("HTTPS_PROXY", row->proxy, 1);
	assert_int_equal(playground_load(row->policy, &plan, &diag), 0);
	assert_int_equal(plan.warning_count, row->warnings);
	if (row->warnings)
		assert_contains(plan.notes.at[plan.notes.count - 1].message, "allows every host");
}

int main(void)
{
	return rows_run(verdicts, test_verdict) + rows_run(errors, test_error) +
	       rows_run(proxies, test_proxy);
}
