#include "client/view.h"

#include "client/client.h"

int view_load(const char *session, struct session_view *ret, struct diag *diag)
{
	_cleanup_(reply_clear) struct reply reply;
	int r = client_call(&(struct call){ METHOD_POLICY, .session = (char *)session }, &reply,
			    diag);

	*ret = (struct session_view){ 0 };
	if (r < 0 || !reply.view.layers.count)
		return r ?: diag_set(diag, -EPROTO, "the session has no layers");
	*ret = reply.view;
	reply.view = (struct session_view){ 0 };
	return 0;
}

int view_load_to_change(const char *session, struct session_view *ret, struct diag *diag)
{
	int r = view_load(session, ret, diag);

	/* The daemon would refuse as well, but only after advice that cannot help. */
	if (!client_in_session())
		return r;
	diag_set(diag, -EPERM, "no session can be changed from inside a session");
	return diag_fix(diag, -EPERM, "run this command in a terminal outside it");
}

void view_enclose(const struct session_view *view, struct layers *out)
{
	vec_foreach(layer, &view->layers) {
		const char *owner = layer->session ?: view->info.self.id;

		layers_add(out, layer->kind, layer_is_managed(layer) ? NULL : owner,
			   &layer->policy);
	}
}

/* Finds the last grant with this class, target and, unless it is NULL, source. */
static const struct grant *grants_find(const struct grants *grants, enum access_class class,
				       const char *target, const char *source)
{
	const struct grant *found = NULL;

	vec_foreach(grant, grants)
		if (grant->class == class && streq(grant->target, target) &&
		    (!source || streq(grant->source, source)))
			found = grant;
	return found;
}

const struct grant *view_find_refused(const struct session_view *view, enum access_class class,
				      const char *target)
{
	return grants_find(&view->refused, class, target, NULL);
}

const struct grant *view_find_grant(const struct session_view *view, const struct rule *rule)
{
	return grants_find(&view->grants, rule->class, rule->text, rule->source);
}

void view_drop_grants(struct session_view *view, uint64_t time)
{
	vec_foreach(layer, &view->layers) {
		size_t kept = 0;

		vec_foreach(rule, &layer->policy.rules) {
			const struct grant *grant =
				layer->session ? NULL : view_find_grant(view, rule);

			if (grant && grant->expires && grant->expires < time)
				rule_clear(rule);
			else
				layer->policy.rules.at[kept++] = *rule;
		}
		layer->policy.rules.count = kept;
	}
}

const struct layer *view_mode_layer(const struct session_view *view, bool inherited)
{
	vec_foreach(layer, &view->layers)
		if (layer->kind == LAYER_MODE && (layer->session != NULL) == inherited)
			return layer;
	return NULL;
}
