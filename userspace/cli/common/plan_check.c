#include "cli/common/plan_check.h"

#include "compile/compile.h"
#include "config/lint/copies.h"
#include "config/lint/lint.h"
#include "secrets/source.h"

static void tables_clear(struct layer_tables *tables)
{
	for (size_t i = 0; i < tables->count; i++)
		table_clear(&tables->at[i]);
}

int plan_check(const struct policy_options *options, struct plan *ret, struct diag *diag)
{
	_cleanup_(tables_clear) struct layer_tables tables = { 0 };
	_cleanup_(layers_clear) struct layers layers = { 0 };
	int r = plan_load(options, PLAN_EXAMPLE_TMP, ret, diag);

	if (r < 0)
		return r;
	plan_layers(ret, &layers);
	vec_foreach(layer, &layers) {
		r = policy_compile(&layer->policy, &tables.at[tables.count++], diag);
		if (r < 0 && layer->kind == LAYER_PROJECT && !diag->file)
			diag->file = xstrdup(ret->project_files.path);
		if (r < 0)
			return r;
	}
	lint_anchors(ret, LAYER_OWN);
	lint_anchors(ret, LAYER_PROJECT);
	copies_lint(ret, &tables);
	for (size_t i = 0; i < ret->credentials.count; i++) {
		struct diag warning = { 0 };

		if (source_check(ret, i, &warning) < 0)
			plan_warn(ret, NULL, &warning);
	}
	return 0;
}
